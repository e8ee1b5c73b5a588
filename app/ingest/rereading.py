"""Read stored rows as their uploads would have been read under other settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa

from app.ingest.checking import read_row_keys
from models.history.labels import NO_ENTRIES, as_entries, carried_by
from models.history.layout import Layout, settled_by
from models.history.rows import Origin, numbered_keys
from models.limits import MAX_KEY_LENGTH
from models.table.cells import Chunk, Table
from models.table.labels import read_labels
from models.table.reader import Reader
from models.table.schema import Notation, features_of, with_role
from models.table.text import read_keys
from store.detectors import Detector
from store.history.chunks import Packed
from store.history.editing import repack
from store.history.reading import Stored

# With more uploads than this among some chunks, each column is unpacked once for them all.
_FEW_UPLOADS = 4


class _Picked(Chunk):
    """Some rows of a table, which is unpacked a column at a time."""

    def __init__(
        self, names: list[str], column: Callable[[str], pl.Series], rows: pl.Series
    ) -> None:
        self.positions, self.height = {name: at for at, name in enumerate(names)}, len(rows)
        self._column, self._picked = column, rows

    def column(self, name: str) -> pl.Series:
        return self._column(name).gather(self._picked)


class Rereading:
    """Collects the rows' new keys, their chunks, and the labels of a newly named column."""

    def __init__(self, old: Detector, new: Detector) -> None:
        self.old, self.new = old, new
        self.rekeyed = old.keyed_by != new.keyed_by
        self._relabeled = old.settings.label_column != new.settings.label_column
        as_before = {(each.name, each.type) for each in features_of(old.columns)}
        self._retyped = [
            each for each in features_of(new.columns) if (each.name, each.type) not in as_before
        ]
        written = [(each.decimal, each.date_format) for each in (old.settings, new.settings)]
        self._unsettled = self._retyped if written[0] == written[1] else features_of(new.columns)
        self.is_needed = bool(self.rekeyed or self._relabeled or self._unsettled)

        self.rows: list[pl.DataFrame] = []
        self.added: list[Packed] = []
        self.dropped: list[int] = []
        self.entries = [NO_ENTRIES]
        self.relabeled: list[int] = []
        """The uploads whose labels came from the old column, or now come from the new one."""

    def read(self, stored: Stored, described: dict[int, sa.Row[Any]]) -> None:
        """`described` has the detector's uploads by their ids."""
        sources = stored.rows.sort("row").partition_by("upload")
        column = cache(stored.table.column) if len(sources) > _FEW_UPLOADS else stored.table.column
        again = stored.table.match([each.name for each in self._unsettled]).values()
        settled = {
            name: found for name, found in stored.layout.settled.items() if name not in again
        }
        layouts: dict[int, tuple[Layout, list[pl.DataFrame]]] = {}
        moved = False
        for rows in sources:
            picked = _Picked(stored.table.names, column, rows["position"])
            table = replace(stored.table, chunks=[picked], settled=settled)
            if stored.origin == Origin.KEPT:
                layout, read = stored.layout, self._kept(table, rows)
            else:
                found, read = self._source(table, rows, described.get(rows["upload"][0]))
                layout = msgspec.structs.replace(stored.layout, settled=settled | found)
            moved |= not read["key", "time"].equals(rows["key", "time"])
            layouts.setdefault(layout.digest, (layout, []))[1].append(read)
            self.rows.append(read["row", "key", "time"])
        if moved or list(layouts) != [stored.layout.digest]:
            self.dropped += stored.arrivals
            for layout, parts in layouts.values():
                self.added += repack(stored._replace(layout=layout, rows=pl.concat(parts)))

    def _source(
        self, table: Table, rows: pl.DataFrame, upload: sa.Row[Any] | None
    ) -> tuple[dict[str, Notation], pl.DataFrame]:
        """One upload's rows, or streamed ones: how they write their cells, and their keys."""
        strict = Reader(table, self.new.columns)
        lenient = Reader(table, self.new.columns, strict=False)
        for column in self._unsettled:
            (strict if upload and column in self._retyped else lenient).read(column)
        if self.rekeyed:
            keys = read_row_keys(strict, self.new)
            rows = rows.with_columns(
                numbered_keys(rows["upload"][0], len(rows)) if keys is None else keys
            )
        named = [each.settings.label_column or "" for each in (self.old, self.new)]
        if self._relabeled and upload and upload.kind == "records" and table.match(named):
            given = read_labels(strict, zeros_are_normal=upload.zeros_are_normal)
            self.relabeled.append(upload.id)
            self.entries.append(
                as_entries(carried_by(rows, given), rank=upload.first_row, upload_id=upload.id)
            )
        return settled_by(lenient) | settled_by(strict), rows

    def _kept(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """A kept record that lacks the new id keeps the one that it was given."""
        if not self.rekeyed or not (id_column := with_role(self.new.columns, "id")):
            return rows
        ids = read_keys(Reader(table, [id_column]).cells(id_column))
        return rows.with_columns(
            key=pl.when(ids.str.len_chars() <= MAX_KEY_LENGTH).then(ids).otherwise("key")
        )
