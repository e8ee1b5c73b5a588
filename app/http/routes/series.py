from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from app.http.routes.common import Page, Paged, TheCaller, TheService, require_series, router_for
from app.ingest.take_back import take_back_streamed
from app.review.plot import Plot, plot
from app.review.spans import known_series, read_spans
from models.table.reader import SOLE_SERIES
from models.table.times import to_datetime
from store import audit, detectors
from store.detectors import turn_of
from store.history import totals

router = router_for("series")


Time = Annotated[str, Query(description="ISO 8601.")]
_EARLIEST, _LATEST = "1812-01-01T00:00:00Z", "2222-12-31T23:59:59Z"


class TakenBack(BaseModel):
    points: int


class SeriesOut(BaseModel):
    series: str | None
    start: datetime
    end: datetime
    points: int


@router.get("/detectors/{name}/series")
def list_series(name: str, service: TheService, window: Paged) -> Page[SeriesOut]:
    with service.database.read() as connection:
        found, cursor = totals.listing(
            connection, require_series(detectors.get(connection, name)).id, window
        )
    items = [
        SeriesOut(
            series=each.name or None,
            start=to_datetime(each.start),
            end=to_datetime(each.end),
            points=each.points,
        )
        for each in found
    ]
    return Page(items=items, next_cursor=cursor)


@router.delete("/detectors/{name}/stream")
def delete_streamed(
    name: str,
    service: TheService,
    caller: TheCaller,
    series: Annotated[str | None, Query(description="All series by default.")] = None,
    start: Time = _EARLIEST,
    end: Time = _LATEST,
) -> TakenBack:
    """Take streamed points back, with their labels and incidents and the columns only they had."""
    with turn_of(service.database, name) as (turn, detector):
        [span] = read_spans(require_series(detector), [(start, end)])
        series = known_series(turn.connection, detector, series)
        points = take_back_streamed(turn, detector, series, span)
        audit.record(
            turn.write(),
            detector.id,
            caller.author,
            "stream.deleted",
            {"series": series, "points": points},
        )
    service.registry.refresh(name)
    return TakenBack(points=points)


@router.get("/detectors/{name}/plot")
def plot_series(
    name: str,
    service: TheService,
    series: str = SOLE_SERIES,
    start: Time = _EARLIEST,
    end: Time = _LATEST,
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
