"""Rows and spans, in the one form that uploaded, streamed and kept rows share.

A row's `key` is its record's id or its series' name, and its `time` is 0 in a table. Rows with the
same key and time stand for one record or point, and one of them is in force. `row` is the tick of
the detector's clock at which the row arrived, and never changes. `upload` is 0 if it came live.
"""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import polars as pl

from models.arrays import Flags, Indices

ROWS = pl.Schema({"key": pl.String, "time": pl.Int64, "row": pl.Int64, "upload": pl.Int64})
# The rows of one key from `start` to `end`, both included.
SPANS = pl.Schema({"key": pl.String, "start": pl.Int64, "end": pl.Int64})
FOR_EVER = 2**62


class Origin(IntEnum):
    PARTIAL = 0
    """Uploaded as an anomaly without some columns: it counts only if there is no other row."""
    STREAMED = 1
    UPLOADED = 2
    KEPT = 3
    """Scored and flagged: it counts only once it is labeled."""


LIVE = (Origin.STREAMED, Origin.KEPT)


def spans_of(spans: Iterable[tuple[str, int, int]]) -> pl.DataFrame:
    return pl.DataFrame(list(spans), SPANS, orient="row")


def spans_around(rows: pl.DataFrame) -> pl.DataFrame:
    """For each key, from its first row to its last."""
    return rows.group_by("key").agg(start=pl.min("time"), end=pl.max("time"))


def whole_spans(keys: pl.Series) -> pl.DataFrame:
    ends = pl.lit(-FOR_EVER, pl.Int64).alias("start"), pl.lit(FOR_EVER, pl.Int64).alias("end")
    return keys.unique().to_frame("key").with_columns(*ends)


def numbered_keys(upload_id: int, count: int) -> pl.DataFrame:
    """For the rows of a table without an id column."""
    numbers = pl.int_range(1, count + 1)
    return pl.select(key=pl.format("{}-{}", pl.lit(upload_id), numbers), time=pl.lit(0, pl.Int64))


def first_of_points(rows: pl.DataFrame) -> Flags:
    """Of rows sorted by key and time, those that start another record or point."""
    key, time = rows["key"], rows["time"]
    return (key.ne_missing(key.shift()) | time.ne_missing(time.shift())).to_numpy()


def locate(rows: pl.DataFrame, spans: pl.DataFrame) -> tuple[Indices, Indices]:
    """Where each span starts and stops, among rows sorted by key and time."""
    if rows.is_empty() or spans.is_empty():
        return np.zeros(len(spans), int), np.zeros(len(spans), int)
    keys, times = rows["key"], rows["time"].to_numpy()
    low = keys.search_sorted(spans["key"], "left").to_numpy().astype(int)
    high = keys.search_sorted(spans["key"], "right").to_numpy().astype(int)
    starts, stops = spans["start"].to_numpy(), spans["end"].to_numpy() + 1
    return _bisect(times, starts, low, high), _bisect(times, stops, low, high)


def _bisect(times: Indices, wanted: Indices, low: Indices, high: Indices) -> Indices:
    """`searchsorted` for each wanted time, within its own part of `times`."""
    for _ in range(int((high - low).max()).bit_length()):
        middle = (low + high) // 2
        later = (times.take(middle, mode="clip") < wanted) & (low < high)
        low, high = np.where(later, middle + 1, low), np.where(later, high, middle)
    return low


def covered(rows: pl.DataFrame, spans: pl.DataFrame) -> Flags:
    """Which of the sorted rows lie in any span."""
    return between(*locate(rows, spans), len(rows))


def between(starts: Indices, stops: Indices, count: int) -> Flags:
    """Which of `count` places lie from any start up to its stop."""
    depth = np.zeros(count + 1, np.int32)
    np.add.at(depth, starts, 1)
    np.add.at(depth, stops, -1)
    return depth.cumsum(dtype=np.int32)[:-1] > 0
