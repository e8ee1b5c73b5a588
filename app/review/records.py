"""A table's queue: records."""

from collections.abc import Iterator
from itertools import batched, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.review.items import LIVE_TO_WEIGH, ReviewItem, alternating, item_of
from app.serving.served import Served
from models.arrays import UNLABELED, Floats
from models.checkpoint.reasons import deviations
from models.history.rows import spans_around, spans_of
from models.table.batch import read_values
from models.table.json_records import json_table
from models.table.reader import Reader
from models.tabular.model import TabularModel
from store import labels
from store.detectors import Detector
from store.history import reading

# Records are near-duplicates if no feature differs by more than this, in half usual ranges.
_NEAR = 0.1
_KEPT_TO_LOOK_AT = 2_000


class _Shown(NamedTuple):
    record_id: str
    record: str


def records_page(
    connection: sa.Connection,
    served: Served[TabularModel],
    found: list[sa.Row[Any]],
    offset: int,
    limit: int,
) -> list[ReviewItem]:
    stop = offset + limit
    newest = _unreviewed_live(connection, served)
    waiting = islice(_unreviewed_finds(connection, served.detector, found, stop), stop)
    # A label goes to the latest values under an id, so those are the ones to show.
    trained = [newest.pop(each.record_id, each) for each in waiting]
    rows = [*trained, *newest.values()]
    if not rows:
        return []
    reader = Reader(json_table([each.record for each in rows]), served.columns, strict=False)
    values = read_values(reader, served.features)
    scores = served.model.score_values(values)
    # Live records were flagged by whichever version served then, so this one judges them again.
    live = [
        row
        for row in np.argsort(-scores).tolist()
        if row >= len(trained) and scores[row] >= served.threshold
    ]
    order = alternating(_distinct(served, values, len(trained), live), list(range(len(trained))))
    return [
        item_of(
            rows[row].record_id,
            rows[row].record,
            float(scores[row]),
            served.model.explain(values[row]),
            live=row >= len(trained),
        )
        for row in order[offset:stop]
    ]


def _unreviewed_finds(
    connection: sa.Connection, detector: Detector, found: list[sa.Row[Any]], at_once: int
) -> Iterator[_Shown]:
    """Those whose row is still in force, and has no label."""
    for some in batched(found, at_once + at_once // 2, strict=False):
        records = labels.records_in(
            connection, detector, spans_of((each.key, 0, 0) for each in some)
        )
        waiting = set(records.filter(label=UNLABELED)["row"])
        yield from (_Shown(each.key, each.record) for each in some if each.row in waiting)


def _unreviewed_live(connection: sa.Connection, served: Served) -> dict[str, _Shown]:
    """The newest kept records, but for those whose very values have a label."""
    detector = served.detector
    kept = reading.last_kept(connection, detector.id, _KEPT_TO_LOOK_AT)
    entries = labels.live(connection, detector.id, spans_around(kept))
    labeled = labels.records_in(connection, detector, entries).filter(pl.col("label") != UNLABELED)
    twins = kept.join(labeled, on="key", how="semi").sort("key")
    labeled = labeled.join(kept, on="key", how="semi", maintain_order="left")
    new, old = (
        reading.values(connection, detector, served.features, rows) for rows in (twins, labeled)
    )
    judged = twins.filter(((new == old) | (np.isnan(new) & np.isnan(old))).all(axis=1))
    kept = kept.join(judged, on="key", how="anti", maintain_order="left").head(LIVE_TO_WEIGH)
    shown = map(_Shown, kept["key"], reading.records(connection, detector, kept), strict=True)
    return {each.record_id: each for each in shown}


def _distinct(served: Served, values: Floats, trained: int, live: list[int]) -> list[int]:
    """The live rows that are no near-duplicate of another in the queue, or of a labeled anomaly."""
    marks = served.model.manifest.reason_basis
    away = deviations(served.features.expand(values), np.array(marks.low), np.array(marks.high))
    shown = np.vstack([away[:trained], *marks.anomalies])
    kept = []
    for row in live:
        if np.abs(shown - away[row]).max(axis=1).min(initial=np.inf) > _NEAR:
            kept.append(row)
            shown = np.vstack([shown, away[row]])
    return kept
