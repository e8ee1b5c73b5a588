"""The review queue: what training found, merged with flagged live traffic."""

import sqlalchemy as sa

from app.review.items import ReviewItem
from app.review.ranges import ranges_page
from app.review.records import records_page
from app.serving.served import Served
from store import versions


def queue(
    connection: sa.Connection, served: Served, offset: int, limit: int
) -> tuple[list[ReviewItem], bool]:
    """A page, and whether more follows."""
    found = versions.to_review(connection, served.detector.id, served.version)
    page_of = ranges_page if served.detector.is_series else records_page
    page = page_of(connection, served, found, offset, limit + 1)
    return page[:limit], len(page) > limit
