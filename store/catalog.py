"""Which records a detector holds, once later ones have replaced earlier ones."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import polars as pl
import sqlalchemy as sa

from models.arrays import ANOMALY, NORMAL
from store import flagged, labels, points, uploads
from store.detectors import Detector

_RECORD_KEYS = {"record_id": pl.String}
_POINT_KEYS = {"series": pl.String, "time": pl.Int64}
_PLACE = {"upload_id": pl.Int32, "chunk_id": pl.Int32, "row": pl.Int32}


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
    settings = detector.settings
    keyed_by = settings.id_column, settings.series_column, settings.timestamp_column
    return detector.id, detector.created_at, *keyed_by, *uploads.ids(connection, detector.id)


def uploaded(connection: sa.Connection, detector: Detector) -> pl.DataFrame:
    """The keys and places of uploaded rows. `position` counts through all uploads."""

    def load() -> pl.DataFrame:
        keys = _POINT_KEYS if detector.is_series else _RECORD_KEYS
        parts = [pl.DataFrame(schema=keys | _PLACE), *uploads.keys(connection, detector.id)]
        rows = pl.concat(parts).with_row_index("position")
        if detector.is_series:
            # The latest upload wins; within one, the first row, as when scoring.
            order = ["series", "time", "upload_id", "position"]
            rows = rows.sort(order, descending=[False, False, True, False])
            series, time = pl.col("series"), pl.col("time")
            return rows.filter(series.ne_missing(series.shift()) | time.ne_missing(time.shift()))
        return (
            rows.filter(pl.col("record_id").is_last_distinct())
            if detector.settings.id_column
            else rows
        )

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
        live = live.filter(~pl.col("record_id").is_in(rows["record_id"].implode()))
        rows = pl.concat([rows, live.sort("record_id")], how="diagonal")
    rows = rows.join(given, on="record_id", how="left", maintain_order="left")
    return rows.with_columns(pl.col("label", "label_id").fill_null(0))


def counts(connection: sa.Connection, detector: Detector) -> Counts:
    streamed = points.count(connection, detector.id) if detector.is_series else 0

    def count() -> Counts:
        label = labeled(connection, detector)["label"]
        tally = Counter(dict(label.value_counts().iter_rows()))
        known = tally[ANOMALY] + tally[NORMAL]
        return Counts(len(label), tally[ANOMALY], tally[NORMAL], len(label) - known)

    state = *_state(connection, detector), streamed, labels.last_id(connection, detector.id)
    return _counts.get(state, count)
