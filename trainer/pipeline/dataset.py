"""Type a snapshot's columns, and leave out what must not be learned from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from models.arrays import ANOMALY, Flags, Floats, Indices, Labels
from models.checkpoint.manifest import Manifest
from models.errors import BadInput, Notice
from models.limits import FEWEST_TRAINING_ROWS
from models.snapshot import Snapshot
from models.table.batch import plain_records
from models.table.features import Encoding, Features
from models.table.quality import ignored_notice
from models.table.reader import Reader
from models.table.schema import Column, features_of
from trainer.pipeline import giveaways


class Source:
    """Reads columns and records across all of a snapshot's tables."""

    def __init__(self, snapshot: Snapshot, columns: list[Column]) -> None:
        self._readers = [Reader(table, columns, strict=False) for table in snapshot.tables]
        self._heights = [table.height for table in snapshot.tables]

    def read(self, column: Column, positions: pl.Series) -> tuple[pl.Series, Flags]:
        """The values, and which of them come from an upload without the column."""
        parts = [reader.read(column) for reader in self._readers]
        lacking = [
            column.name not in reader.names or len(part) == part.null_count() >= 5
            for reader, part in zip(self._readers, parts, strict=True)
        ]
        return pl.concat(parts).gather(positions), np.repeat(lacking, self._heights)[positions]

    def values(self, features: Features, positions: pl.Series) -> Floats:
        columns = [each.values(self.read(each.column, positions)[0]) for each in features.encodings]
        return np.column_stack(columns)

    def records(self, positions: Indices) -> list[str]:
        found: dict[int, str] = {}
        for reader, start in zip(self._readers, np.cumsum([0, *self._heights]), strict=False):
            ours = positions[(positions >= start) & (positions < start + reader.table.height)]
            if len(ours):
                found.update(zip(ours, plain_records(reader, (ours - start).tolist()), strict=True))
        return [found[position] for position in positions]


@dataclass
class Dataset:
    snapshot: Snapshot
    source: Source
    columns: list[Column]
    features: Features
    values: Floats
    rows: pl.DataFrame
    hashes: pl.Series
    """Of each row's values."""
    notices: list[Notice]

    @cached_property
    def labels(self) -> Labels:
        return self.rows["label"].to_numpy()

    @cached_property
    def usual(self) -> Indices:
        """The rows that are not labeled anomalies."""
        return np.flatnonzero(self.labels != ANOMALY)

    def only(self, kept: Flags) -> Dataset:
        rows, hashes = self.rows.filter(kept), self.hashes.filter(kept)
        return replace(self, values=self.values[kept], rows=rows, hashes=hashes)

    def values_for(self, other: Manifest) -> Floats:
        """The same rows, as another version reads them."""
        return Source(self.snapshot, other.columns).values(other.features, self.rows["position"])


def prepare(snapshot: Snapshot, *, gaps_give_away: bool) -> Dataset:
    """`gaps_give_away`: leave out a column whose gaps alone tell the labeled anomalies apart."""
    rows = snapshot.rows
    is_anomaly = rows["label"].to_numpy() == ANOMALY
    _require_rows(int((~is_anomaly).sum()))
    source, candidates = Source(snapshot, snapshot.columns), features_of(snapshot.columns)
    values, hashes = (
        np.empty((len(candidates), len(rows))),
        pl.zeros(len(rows), pl.UInt64, eager=True),
    )
    encodings: list[Encoding] = []
    notes, varied = {}, False
    for column in candidates:
        read, absent = source.read(column, rows["position"])
        if not read.count():
            notes[column.name] = "it has no values"
            continue
        suspect = is_anomaly.any() and column.name not in snapshot.trusted
        if suspect and (
            note := giveaways.find(column.name, read, absent, is_anomaly, gaps_give_away)
        ):
            notes[column.name] = note
            continue
        encodings.append(Encoding.fit(column, read, is_anomaly))
        values[len(encodings) - 1] = encodings[-1].values(read)
        hashes = hashes * 31 + read.hash()
        varied |= bool(read.min() != read.max())
    columns = [
        replace(each, role="ignored", note=notes[each.name]) if each.name in notes else each
        for each in snapshot.columns
    ]
    notices = [ignored_notice(column) for column in columns if column.note]
    if not varied:
        reasons = " ".join(notice.detail for notice in notices[:5])
        raise BadInput(f"Training needs at least one column whose values vary. {reasons}".strip())
    values = values[: len(encodings)].T
    return Dataset(snapshot, source, columns, Features(encodings), values, rows, hashes, notices)


def _require_rows(count: int) -> None:
    if count < FEWEST_TRAINING_ROWS:
        raise BadInput(
            f"Training needs at least {FEWEST_TRAINING_ROWS} records besides the labeled "
            f"anomalies, and the detector has {count}. Upload more to its records."
        )
