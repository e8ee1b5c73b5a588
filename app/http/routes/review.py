from typing import Annotated

from fastapi import Query

from app.http.routes.common import Page, TheService, router_for
from app.review.items import ReviewItem
from app.review.queue import review_page

router = router_for("review")


@router.get("/detectors/{name}/review")
def review_queue(
    name: str,
    service: TheService,
    limit: Annotated[int, Query(ge=1, le=500)] = 20,
    cursor: Annotated[int, Query(ge=0, le=10_000)] = 0,
) -> Page[ReviewItem]:
    """The unlabeled records, or time ranges, most worth a look. Labeled ones leave the queue."""
    service.flagged.write()
    service.registry.refresh(name)
    served = service.registry.require(name)
    with service.database.read() as connection:
        items, more = review_page(connection, served, cursor, limit)
    return Page(items=items, next_cursor=str(cursor + limit) if more else None)
