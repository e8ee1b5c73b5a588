"""Which records a detector holds, once later ones have replaced earlier ones."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from threading import Lock
from typing import Any

import polars as pl
import sqlalchemy as sa

from models.arrays import ANOMALY, NORMAL
from store import flagged, labels, points, uploads
from store.detectors import Detector

_RECORD_KEYS = {"record_id": pl.String}
_POINT_KEYS = {"series": pl.String, "time": pl.Int64}
_PLACE = {"upload_id": pl.Int32, "chunk_id": pl.Int32, "row": pl.Int32, "rank": pl.Int32}


@dataclass(frozen=True)
class Counts:
    records: int
    anomalies: int
    normal: int
    unlabeled: int


class _Recent:
    """Remembers the last few results, each under a key that names the data it came from."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._results: OrderedDict[tuple[Any, ...], Any] = OrderedDict()

    def get(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        result = self._results.get(key)
        if result is None:
            result = compute()
        with self._lock:
            self._results[key] = result
            self._results.move_to_end(key)
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        return result


_uploaded, _counts = _Recent(2), _Recent(1_000)


def _state(connection: sa.Connection, detector: Detector) -> tuple[Any, ...]:
    return (
        detector.id,
        detector.created_at,
        detector.keyed_by,
        *uploads.times(connection, detector.id),
    )


def uploaded(connection: sa.Connection, detector: Detector) -> pl.DataFrame:
    """The keys and places of uploaded rows. `position` counts through all uploads."""

    def load() -> pl.DataFrame:
        keys = _POINT_KEYS if detector.is_series else _RECORD_KEYS
        parts = [pl.DataFrame(schema=keys | _PLACE), *uploads.keys(connection, detector.id)]
        rows = pl.concat(parts).with_row_index("position")
        if detector.is_series:
            # The latest upload wins; within one, the first row, as when scoring.
            order = ["series", "time", "rank", "position"]
            rows = rows.sort(order, descending=[False, False, True, False])
            series, time = pl.col("series"), pl.col("time")
            return rows.filter(series.ne_missing(series.shift()) | time.ne_missing(time.shift()))
        if not detector.settings.id_column:
            return rows
        by_rank = rows.sort("rank", maintain_order=True)
        return by_rank.filter(pl.col("record_id").is_last_distinct()).sort("position")

    return _uploaded.get(_state(connection, detector), load)


def labeled(connection: sa.Connection, detector: Detector) -> pl.DataFrame:
    """Every record that training sees, with its `label` and `label_id`.

    After the uploaded ones come streamed points, or the flagged records that got a label.
    These have no `upload_id`.
    """
    rows = uploaded(connection, detector)
    if detector.is_series:
        streamed = points.keys(connection, detector.id)
        if len(streamed):
            streamed = streamed.join(rows, on=["series", "time"], how="anti", maintain_order="left")
            rows = pl.concat([rows, streamed], how="diagonal")
        painted, label_ids = labels.paint(rows, labels.ranges(connection, detector.id))
        return rows.with_columns(label=painted, label_id=label_ids)
    given = labels.of_records(connection, detector.id)
    live = flagged.labeled_ids(connection, detector.id).join(given, on="record_id", how="semi")
    if len(live):
        rows = _with_live(rows, live, uploads.times(connection, detector.id))
    rows = rows.join(given, on="record_id", how="left", maintain_order="left")
    return rows.with_columns(pl.col("label", "label_id").fill_null(0))


def _with_live(
    rows: pl.DataFrame, live: pl.DataFrame, uploaded_at: dict[int, datetime]
) -> pl.DataFrame:
    """A live record stands in for an uploaded one of its id if it is the one that was labeled."""
    twins = rows.filter(pl.col("record_id").is_in(live["record_id"].implode()))
    upload_ids = dict(twins.select("record_id", "upload_id").iter_rows())
    winners = sorted(
        record_id
        for record_id, flagged_at, before_label in live.iter_rows()
        if record_id not in upload_ids
        or (before_label and flagged_at > uploaded_at[upload_ids[record_id]])
    )
    kept = rows.filter(~pl.col("record_id").is_in(winners))
    return pl.concat([kept, pl.DataFrame({"record_id": winners}, _RECORD_KEYS)], how="diagonal")


def counts(connection: sa.Connection, detector: Detector) -> Counts:
    streamed = points.count(connection, detector.id) if detector.is_series else 0

    def count() -> Counts:
        label = labeled(connection, detector)["label"]
        tally = Counter(dict(label.value_counts().iter_rows()))
        known = tally[ANOMALY] + tally[NORMAL]
        return Counts(len(label), tally[ANOMALY], tally[NORMAL], len(label) - known)

    state = (
        *_state(connection, detector),
        streamed,
        detector.settings.label_column,
        labels.last_id(connection, detector.id),
    )
    return _counts.get(state, count)
