"""Entries of the label log, and the one function that says what is in force.

An entry covers the rows of its span; if it has `first_row` and `last_row`, only those among them
that arrived then. So a record's entry points at the row that was labeled, and a label column's at
the rows that carried it. Where entries overlap, the one of highest `rank` wins: the tick at which
it was given, or at which its upload arrived. `change` is the tick of the request that gave it.
"""

import operator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import polars as pl

from models.arrays import ANOMALY, NORMAL, UNLABELED, Indices, Labels
from models.history.rows import FOR_EVER, Origin, first_of_points, locate
from models.kinds import Kind

_FIELDS: dict[str, Any] = {
    "id": pl.Int64,
    "key": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "first_row": pl.Int64,
    "last_row": pl.Int64,
    "label": pl.Int8,
    "rank": pl.Int64,
    "change": pl.Int64,
    "upload_id": pl.Int64,
    "author": pl.String,
    "created_at": pl.Datetime("us", "UTC"),
}
ENTRIES = pl.Schema(_FIELDS)
NO_ENTRIES = pl.DataFrame(schema=ENTRIES)
# A mark that clears an upload's label has that label's rank, and wins the tie.
_PRECEDENCE = "rank", pl.col("label") == UNLABELED, "last_row", "id"


@dataclass(frozen=True)
class Counts:
    records: int
    anomalies: int
    normal: int
    unlabeled: int

    @classmethod
    def of(cls, records: pl.DataFrame) -> Counts:
        tally = np.bincount(records["label"].to_numpy() - NORMAL, minlength=3).tolist()
        return cls(len(records), *(tally[label - NORMAL] for label in (ANOMALY, NORMAL, UNLABELED)))

    def __sub__(self, other: Counts) -> Counts:
        return Counts(*map(operator.sub, astuple(self), astuple(other), strict=True))


def as_entries(given: pl.DataFrame, **shared: Any) -> pl.DataFrame:
    """New entries. What is neither a column nor `shared` is null."""
    absent = {name: shared.get(name) for name in ENTRIES if name in shared or name not in given}
    filled = given.with_columns(
        pl.lit(value, ENTRIES[name]).alias(name) for name, value in absent.items()
    )
    return filled.select(ENTRIES.names()).cast(ENTRIES)


def by_precedence(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.sort(*_PRECEDENCE, nulls_last=True, maintain_order=True)


def coverage(rows: pl.DataFrame, entries: pl.DataFrame) -> tuple[Indices, Indices]:
    """Every pair of an entry and a row that it covers, by their places. `rows` are sorted."""
    starts, stops = locate(rows, entries)
    lengths = stops - starts
    entry = np.arange(len(entries)).repeat(lengths)
    place = np.arange(len(entry)) + (stops - lengths.cumsum()).repeat(lengths)
    arrived = rows["row"].to_numpy()[place]
    first = entries["first_row"].fill_null(0).to_numpy()[entry]
    last = entries["last_row"].fill_null(FOR_EVER).to_numpy()[entry]
    inside = (first <= arrived) & (arrived <= last)
    return entry[inside], place[inside]


def in_force(rows: pl.DataFrame, entries: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """The row in force for each record or point, sorted by key and time.

    Each has its `label`, and the `entry` and the `change` that gave it, or 0.
    """
    weight = pl.col("origin").clip(upper_bound=Origin.UPLOADED)
    rows, entries = rows.sort("key", "time", weight, *kind.precedence), by_precedence(entries)
    first = first_of_points(rows)
    point = first.cumsum(dtype=np.int32) - 1
    # Entries count from 1 here, so that 0 stands for none.
    winner = np.zeros(np.count_nonzero(first), np.int32)
    entry, place = coverage(rows, entries)
    np.maximum.at(winner, point[place], (entry + 1).astype(np.int32))

    def of_winner(column: str) -> Indices:
        values = entries[column].fill_null(0).to_numpy()
        return np.concatenate([np.zeros(1, values.dtype), values])[winner]

    label, counts = of_winner("label"), (rows["origin"] != Origin.KEPT).to_numpy()
    if not counts.all():
        labeled_at = np.where(label == UNLABELED, 0, of_winner("rank"))
        counts = counts | (rows["row"].to_numpy() < labeled_at[point])
    best = np.flatnonzero(counts)
    best = best[np.diff(point[best], append=-1) != 0]
    winner, label = winner[point[best]], label[point[best]]
    records = rows if len(best) == len(rows) else rows[best]
    return records.with_columns(label=label, entry=of_winner("id"), change=of_winner("change"))


def stretches(records: pl.DataFrame, by: str = "label") -> pl.DataFrame:
    """The spans of consecutive labeled records or points that agree in the column `by`."""
    stretch = pl.struct("key", by).rle_id().alias("stretch")
    labeled = records.with_columns(stretch).filter(pl.col("label") != UNLABELED)
    return (
        labeled.group_by("stretch", maintain_order=True)
        .agg(
            pl.first("key", *{"label", by}),
            start=pl.first("time"),
            end=pl.last("time"),
            first_row=pl.min("row"),
            last_row=pl.max("row"),
        )
        .drop("stretch")
    )


def carried_by(rows: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    """What a table's own labels amount to: an entry for each record, or for each stretch."""
    if not labels.any():
        return NO_ENTRIES
    # Of several rows for one record or point, the last one with a label speaks.
    ordered = rows.with_columns(label=labels).sort(
        "key", "time", pl.col("label") != UNLABELED, "row"
    )
    points = ordered.filter(np.roll(first_of_points(ordered), -1))
    return stretches(points).sort("first_row")
