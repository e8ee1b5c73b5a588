"""What both kinds of queue are made of."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest
from typing import Any

import msgspec

from models.checkpoint.reasons import Explanation, Reason, Resemblance

LIVE_TO_WEIGH = 300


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
    incident_id: int | None = None
    """Of a live range. Labeling the incident covers all of it, however it has grown."""


def alternating(live: list[Any], trained: list[Any]) -> list[Any]:
    return [each for each in chain.from_iterable(zip_longest(live, trained)) if each is not None]


def item_of(
    record_id: str | None, record: str, score: float, why: Explanation, *, live: bool
) -> ReviewItem:
    why.name_new_categories(record)
    source = "live" if live else "training"
    return ReviewItem(
        record_id, msgspec.json.decode(record), score, why.reasons, why.resembles, source
    )
