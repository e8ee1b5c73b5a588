from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from app.http.routes.common import Page, Paged, TheService, require_series, router_for
from app.review.labeling import read_spans
from app.review.plot import Plot, plot
from models.table.reader import SOLE_SERIES
from models.table.times import to_datetime
from store import detectors, history

router = router_for("series")


class SeriesOut(BaseModel):
    series: str | None
    start: datetime
    end: datetime
    points: int


@router.get("/detectors/{name}/series")
def list_series(name: str, service: TheService, window: Paged) -> Page[SeriesOut]:
    with service.database.read() as connection:
        spans = history.spans(connection, require_series(detectors.get(connection, name)))
    if window.cursor:
        spans = spans.filter(spans["series"] > window.cursor)
    items = [
        SeriesOut(
            series=series or None, start=to_datetime(start), end=to_datetime(end), points=points
        )
        for series, start, end, points in spans.head(window.limit).iter_rows()
    ]
    return Page(items=items, next_cursor=items[-1].series if len(spans) > window.limit else None)


@router.get("/detectors/{name}/plot")
def plot_series(
    name: str,
    service: TheService,
    series: str = SOLE_SERIES,
    start: Annotated[str, Query(description="ISO 8601.")] = "1900-01-01T00:00:00Z",
    end: str = "2200-01-01T00:00:00Z",
    columns: Annotated[list[str] | None, Query(description="Channels; all by default.")] = None,
    buckets: Annotated[int, Query(ge=10, le=5_000)] = 1_000,
) -> Plot:
    """A series' values, scores, flagged stretches and labels, thinned for a chart."""
    with service.database.read() as connection:
        detector = require_series(detectors.get(connection, name))
        [span] = read_spans(detector, [(start, end)])
        return plot(
            connection, detector, service.registry.served.get(name), series, span, buckets, columns
        )
