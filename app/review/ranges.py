"""A series' queue: time ranges."""

from collections.abc import Iterator
from itertools import batched
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from app.review.items import LIVE_TO_WEIGH, ReviewItem, alternating, item_of
from app.serving.served import Served
from models.checkpoint.reasons import Explanation
from models.history.rows import spans_of
from models.table.times import to_datetime
from store import downtimes, incidents, labels
from store.db.paging import Window
from store.detectors import Detector


class _Range(NamedTuple):
    series: str
    start: int
    end: int
    score: float
    explanation: Any
    record: str
    incident_id: int | None = None

    def overlaps(self, other: _Range) -> bool:
        return other.series == self.series and other.start <= self.end and self.start <= other.end


def ranges_page(
    connection: sa.Connection, served: Served, found: list[sa.Row[Any]], offset: int, limit: int
) -> list[ReviewItem]:
    recent = incidents.listing(
        connection, served.detector.id, Window(LIVE_TO_WEIGH), kind="anomaly"
    )[0]
    live = [
        _Range(
            each.series,
            each.start,
            each.end,
            each.peak_score,
            each.explanation,
            each.record,
            each.id,
        )
        for each in sorted(recent, key=lambda each: -each.peak_score)
    ]
    trained = [
        _Range(each.key, each.start, each.end, each.score, each.explanation, each.record)
        for each in found
    ]
    taken: list[_Range] = []
    for each in _unreviewed(
        connection, served.detector, alternating(live, trained), offset + limit
    ):
        if not any(map(each.overlaps, taken)):
            taken.append(each)
        if len(taken) == offset + limit:
            break
    return [_item(each) for each in taken[offset:]]


def _unreviewed(
    connection: sa.Connection, detector: Detector, ranges: list[_Range], at_once: int
) -> Iterator[_Range]:
    stops = downtimes.every(connection, detector.id)
    for some in batched(ranges, 2 * at_once, strict=False):
        standings = labels.standings(connection, detector, spans_of(each[:3] for each in some))
        for each, standing in zip(some, standings, strict=True):
            stopped = (
                stop.series in (None, each.series)
                and stop.start <= each.start
                and each.end <= stop.end
                for stop in stops
            )
            if standing is None and not any(stopped):
                yield each


def _item(found: _Range) -> ReviewItem:
    why = msgspec.convert(found.explanation, Explanation)
    item = item_of(None, found.record, found.score, why, live=found.incident_id is not None)
    item.series, item.incident_id = found.series or None, found.incident_id
    item.start, item.end = to_datetime(found.start), to_datetime(found.end)
    return item
