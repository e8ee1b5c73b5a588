"""A series' queue: time ranges."""

from typing import Any

import msgspec
import numpy as np
import polars as pl
import sqlalchemy as sa

from app.review.items import LIVE_TO_WEIGH, ReviewItem, alternating, item_of
from app.serving.served import Served
from models.arrays import NORMAL, UNLABELED
from models.checkpoint.reasons import Explanation
from models.table.times import to_datetime
from store import downtimes, incidents, labels
from store.db.paging import Window


def ranges_page(
    connection: sa.Connection, served: Served, found: list[sa.Row[Any]], offset: int, limit: int
) -> list[ReviewItem]:
    detector_id = served.detector.id
    log, down = labels.ranges(connection, detector_id), downtimes.every(connection, detector_id)
    live = incidents.listing(connection, detector_id, Window(LIVE_TO_WEIGH))[0]
    merged: list[Any] = alternating(sorted(live, key=lambda each: -each.peak_score), found)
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
        item = item_of(each, each.peak_score if is_live else each.score, why, live=is_live)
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
