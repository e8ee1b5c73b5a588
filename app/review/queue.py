"""The review queue: what training found, merged with flagged live traffic."""

import sqlalchemy as sa

from app.review.items import ReviewItem
from app.review.ranges import ranges_page
from app.review.records import records_page
from app.serving.served import Served
from store import finds

_PAGES = {"tabular": records_page, "timeseries": ranges_page}


def review_page(
    connection: sa.Connection, served: Served, offset: int, limit: int
) -> tuple[list[ReviewItem], bool]:
    """A page, and whether more follows."""
    found = finds.of_version(connection, served.detector.id, served.version)
    page = _PAGES[served.detector.kind.name](connection, served, found, offset, limit + 1)
    return page[:limit], len(page) > limit
