"""The review queue: what training found, merged with flagged live traffic."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest
from typing import Any

import msgspec
import numpy as np
import polars as pl
import sqlalchemy as sa

from app.serving.served import Served
from models.arrays import NORMAL, UNLABELED, Floats
from models.batch import read_values
from models.cells.records import stored_table
from models.cells.times import to_datetime
from models.reading import Reader
from models.reasons import Explanation, Reason, Resemblance, deviations
from store import downtimes, flagged, incidents, labels, versions
from store.paging import Window

_LIVE_TO_WEIGH = 300
# Records are near-duplicates if no feature differs by more than this, in half usual ranges.
_NEAR = 0.1


@dataclass
class ReviewItem:
    record_id: str | None
    record: dict[str, Any]
    """For a series, the point at the peak."""
    score: float
    reasons: list[Reason]
    resembles: Resemblance
    source: str
    """`training` or `live`."""
    series: str | None = None
    start: datetime | None = None
    end: datetime | None = None


def queue(
    connection: sa.Connection, served: Served, offset: int, limit: int
) -> tuple[list[ReviewItem], bool]:
    """A page, and whether more follows."""
    found = versions.to_review(connection, served.detector.id, served.version)
    page = (_ranges if served.detector.is_series else _records)(
        connection, served, found, offset, limit + 1
    )
    return page[:limit], len(page) > limit


def _alternating(live: list[Any], trained: list[Any]) -> list[Any]:
    return [each for each in chain.from_iterable(zip_longest(live, trained)) if each is not None]


def _records(
    connection: sa.Connection, served: Served, found: list[sa.Row[Any]], offset: int, limit: int
) -> list[ReviewItem]:
    detector_id, stop = served.detector.id, offset + limit
    done = set(
        labels.of_records(connection, detector_id, [each.record_id for each in found])["record_id"]
    )
    newest = {
        each.record_id: each for each in flagged.unreviewed(connection, detector_id, _LIVE_TO_WEIGH)
    }
    # A label goes to the latest values under an id, so those are the ones to show.
    trained = [newest.pop(each.record_id, each) for each in found if each.record_id not in done][
        :stop
    ]
    rows = [*trained, *newest.values()]
    if not rows:
        return []
    reader = Reader(stored_table([each.record for each in rows]), served.columns, strict=False)
    values = read_values(reader, served.features)
    scores = served.model.score_records(values)
    # Live records were flagged by whichever version served then, so this one judges them again.
    live = [
        row
        for row in np.argsort(-scores).tolist()
        if row >= len(trained) and scores[row] >= served.threshold
    ]
    order = _alternating(_distinct(served, values, len(trained), live), list(range(len(trained))))
    return [
        _item(
            rows[row],
            float(scores[row]),
            served.explainer.record(values[row]),
            live=row >= len(trained),
        )
        for row in order[offset:stop]
    ]


def _distinct(served: Served, values: Floats, trained: int, live: list[int]) -> list[int]:
    """The live rows that are no near-duplicate of another in the queue, or of a labeled anomaly."""
    marks = served.model.manifest.landmarks
    away = deviations(served.features.expand(values), np.array(marks.low), np.array(marks.high))
    shown = np.vstack([away[:trained], *marks.anomalies])
    kept = []
    for row in live:
        if np.abs(shown - away[row]).max(axis=1).min(initial=np.inf) > _NEAR:
            kept.append(row)
            shown = np.vstack([shown, away[row]])
    return kept


def _item(row: Any, score: float, why: Explanation, *, live: bool) -> ReviewItem:
    why.name_new_categories(row.record)
    record_id, record = getattr(row, "record_id", None), msgspec.json.decode(row.record)
    return ReviewItem(
        record_id, record, score, why.reasons, why.resembles, "live" if live else "training"
    )


def _ranges(
    connection: sa.Connection, served: Served, found: list[sa.Row[Any]], offset: int, limit: int
) -> list[ReviewItem]:
    detector_id = served.detector.id
    log, down = labels.ranges(connection, detector_id), downtimes.every(connection, detector_id)
    live = incidents.listing(connection, detector_id, Window(_LIVE_TO_WEIGH))[0]
    merged: list[Any] = _alternating(sorted(live, key=lambda each: -each.peak_score), found)
    items: list[ReviewItem] = []
    taken: list[Any] = []
    for each in merged:
        overlaps = (
            other.series == each.series and other.start <= each.end and each.start <= other.end
            for other in taken
        )
        if any(overlaps) or label_of_range(log, each) != UNLABELED:
            continue
        if downtimes.covered(down, each.series, np.array([each.start, each.end])).all():
            continue
        is_live = hasattr(each, "peak_score")
        why = msgspec.convert(each.explanation, Explanation)
        item = _item(each, each.peak_score if is_live else each.score, why, live=is_live)
        item.series, item.start, item.end = (
            each.series or None,
            to_datetime(each.start),
            to_datetime(each.end),
        )
        items.append(item)
        taken.append(each)
        if len(items) == offset + limit:
            break
    return items[offset:]


def label_of_range(log: pl.DataFrame, span: Any) -> int:
    """The latest label of any part of the span. "Normal" does not speak for what came after it."""
    touching = log.filter(
        (log["series"] == span.series) & (log["start"] <= span.end) & (log["end"] >= span.start)
    )
    if touching.is_empty():
        return UNLABELED
    outgrown = touching["label"][-1] == NORMAL and touching["end"][-1] < span.end
    return UNLABELED if outgrown else touching["label"][-1]
