"""Read many keys at a time, by time range. Rows come sorted by key and time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import batched, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import Floats, Indices
from models.history.layout import Layout
from models.history.rows import FOR_EVER, SPANS, Origin, covered, first_of_points, locate
from models.table.batch import plain_records, read_values
from models.table.cells import Table
from models.table.features import Features
from models.table.reader import Reader
from models.table.schema import Notation
from store.db.tables import history
from store.detectors import Detector
from store.history import chunks

_BOUNDS = sa.select(*history.c["id", "first_key", "last_key", "start", "end"])
_OVERLAPPING = _BOUNDS.where(
    history.c.detector_id == sa.bindparam("detector_id"),
    history.c.end >= sa.bindparam("start"),
    history.c.start <= sa.bindparam("end"),
    history.c.last_key >= sa.bindparam("first_key"),
    history.c.first_key <= sa.bindparam("last_key"),
).order_by(history.c.end.desc())
# Keys are unpacked this many chunks at a time, and thinned before the next are.
_CHUNKS_AT_ONCE = 64


class Stored(NamedTuple):
    """Chunks of one origin and layout, and some of their rows."""

    origin: int
    layout: Layout
    table: Table
    rows: pl.DataFrame
    """With their `position` in the table."""
    arrivals: dict[int, datetime]
    """By chunk."""


class _Wanted:
    def __init__(self, spans: pl.DataFrame) -> None:
        self.spans = spans = spans.select(SPANS.names()).sort("key")
        self.keys: list[str] = spans["key"].to_list()
        self.starts, self.ends = spans["start"].to_numpy(), spans["end"].to_numpy()

    def chunks(self, connection: sa.Connection, detector_id: int) -> Iterator[int]:
        """Those that may hold a wanted row, the latest first. `starts` may rise meanwhile."""
        if not self.keys:
            return
        hull = {"first_key": self.keys[0], "last_key": self.keys[-1], "detector_id": detector_id}
        hull |= {"start": int(self.starts.min()), "end": int(self.ends.max())}
        for chunk, first_key, last_key, start, end in connection.execute(_OVERLAPPING, hull).all():
            ours = slice(bisect_left(self.keys, first_key), bisect_right(self.keys, last_key))
            if ((self.starts[ours] <= end) & (self.ends[ours] >= start)).any():
                yield chunk

    def rows(self, connection: sa.Connection, ids: Iterable[int]) -> pl.DataFrame:
        found = chunks.rows_of(connection, ids)
        found = found.filter(pl.col("key").is_in(self.spans["key"].implode())).sort("key", "time")
        return found.filter(covered(found, self.spans.with_columns(start=self.starts)))


def find(
    connection: sa.Connection, detector_id: int, *conditions: sa.ColumnElement[bool]
) -> list[int]:
    """The ids of the chunks that meet the conditions."""
    query = sa.select(history.c.id).where(history.c.detector_id == detector_id, *conditions)
    return list(connection.scalars(query))


def read(
    connection: sa.Connection, detector_id: int, spans: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The rows in any of the spans, or all. Those that others have replaced are among them."""
    if spans is None:
        return chunks.rows_of(connection, find(connection, detector_id)).sort("key", "time")
    wanted = _Wanted(spans)
    waves = list(batched(wanted.chunks(connection, detector_id), _CHUNKS_AT_ONCE, strict=False))
    parts = [wanted.rows(connection, wave) for wave in waves or [()]]
    return parts[0] if len(parts) == 1 else pl.concat(parts).sort("key", "time")


def latest(
    connection: sa.Connection, detector_id: int, spans: pl.DataFrame, count: int
) -> pl.DataFrame:
    """The rows of the last `count` points in each span. Each key has one span."""
    wanted, size = _Wanted(spans), 1
    waiting = wanted.chunks(connection, detector_id)
    rows = wanted.rows(connection, islice(waiting, size))
    while True:
        # A key that has its points needs no chunk that ends before them.
        points = rows.filter(first_of_points(rows))
        starts, stops = locate(points, wanted.spans)
        full = stops - starts >= count
        wanted.starts = wanted.starts.copy()
        wanted.starts[full] = points["time"].to_numpy()[stops[full] - count]
        rows = rows.filter(covered(rows, wanted.spans.with_columns(start=wanted.starts)))
        if not (wave := list(islice(waiting, size := min(4 * size, _CHUNKS_AT_ONCE)))):
            return rows
        rows = pl.concat([rows, wanted.rows(connection, wave)]).sort("key", "time")


def earliest(
    connection: sa.Connection, detector_id: int, spans: pl.DataFrame, count: int, reach: int
) -> pl.DataFrame:
    """The rows of the first `count` points or more in each span. It looks within `reach` first."""
    parts = []
    while len(spans):
        near = spans.with_columns(end=pl.min_horizontal("end", pl.col("start") + reach))
        rows = read(connection, detector_id, near)
        starts, stops = locate(rows.filter(first_of_points(rows)), near)
        done = (stops - starts >= count) | (near["end"] == spans["end"]).to_numpy()
        parts.append(rows.filter(pl.col("key").is_in(spans["key"].filter(done).implode())))
        spans, reach = spans.filter(~done), min(8 * reach, FOR_EVER // 2)
    return pl.concat(parts).sort("key", "time")


def last_kept(connection: sa.Connection, detector_id: int, count: int) -> pl.DataFrame:
    """The newest kept row of each of the last `count` keys, newest first."""
    query = sa.select(history.c.id, history.c.last_row).order_by(history.c.last_row.desc())
    ours = history.c.detector_id == detector_id, history.c.origin == Origin.KEPT
    rows = chunks.rows_of(connection, [])
    for wave in batched(connection.execute(query.where(*ours)).all(), 4, strict=False):
        if len(rows) == count and wave[0].last_row < rows["row"][-1]:
            break
        rows = pl.concat([rows, chunks.rows_of(connection, [chunk.id for chunk in wave])])
        rows = (
            rows.sort("row", descending=True)
            .unique("key", keep="first", maintain_order=True)
            .head(count)
        )
    return rows


def cells(connection: sa.Connection, rows: pl.DataFrame, default: Notation) -> Iterator[Stored]:
    """The chunks that hold these rows. `default` is the notation that the settings give."""
    columns = "origin", "layout", "rows", "arrived_at", "cells"
    alike: defaultdict[tuple[int, str], list[sa.Row[Any]]] = defaultdict(list)
    for chunk in chunks.fetch(connection, rows["chunk"].unique(), *columns):
        alike[chunk.origin, chunk.layout].append(chunk)
    for (origin, text), found in alike.items():
        ids, lengths = np.array([(chunk.id, chunk.rows) for chunk in found]).T
        ours = rows if len(alike) == 1 else rows.filter(pl.col("chunk").is_in(ids))
        starts = (lengths.cumsum() - lengths)[ids.searchsorted(ours["chunk"].to_numpy())]
        layout = Layout.parse(text)
        table = layout.table(chunks.cells_of(chunk.cells for chunk in found), default)
        ours = ours.with_columns(position=starts + ours["place"].to_numpy())
        yield Stored(origin, layout, table, ours, {chunk.id: chunk.arrived_at for chunk in found})


def _picked(
    connection: sa.Connection,
    detector: Detector,
    rows: pl.DataFrame,
    names: list[str] | None = None,
) -> Iterator[tuple[Table, Indices]]:
    """Tables of just these rows, and which of them each one holds."""
    for each in cells(connection, rows.with_row_index("wanted"), detector.settings.notation):
        present = None if names is None else list(each.table.match(names).values())
        yield (
            each.table.take(each.rows["position"].to_numpy(), present),
            each.rows["wanted"].to_numpy(),
        )


def values(
    connection: sa.Connection, detector: Detector, features: Features, rows: pl.DataFrame
) -> Floats:
    found = np.empty((len(rows), len(features.encodings)))
    columns = [encoding.column for encoding in features.encodings]
    if columns:
        for table, wanted in _picked(connection, detector, rows, [each.name for each in columns]):
            found[wanted] = read_values(Reader(table, columns, strict=False), features)
    return found


def records(connection: sa.Connection, detector: Detector, rows: pl.DataFrame) -> list[str]:
    """Each row's cells as JSON."""
    found = np.empty(len(rows), object)
    for table, wanted in _picked(connection, detector, rows):
        found[wanted] = plain_records(Reader(table, [], strict=False), range(table.height))
    return found.tolist()


def layouts(connection: sa.Connection, detector_id: int, without: Collection[int]) -> list[Layout]:
    """Of the uploaded and streamed rows, but for some chunks."""
    query = sa.select(history.c.layout_digest, history.c.id)
    ours = history.c.detector_id == detector_id, history.c.origin != Origin.KEPT
    found = connection.execute(query.where(*ours))
    one_each = {digest: chunk for digest, chunk in found if chunk not in without}
    described = chunks.fetch(connection, one_each.values(), "layout")
    return [Layout.parse(chunk.layout) for chunk in described]
