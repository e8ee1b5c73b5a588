from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.http.routes.common import (
    Page,
    Paged,
    Serial,
    Strict,
    TheCaller,
    TheService,
    require_series,
    router_for,
)
from app.review.spans import Key, Stamp, known_series, read_spans
from models.settings import Text
from models.table.times import to_datetime
from store import audit, detectors, downtimes
from store.detectors import turn_of

router = router_for("downtime")


class DowntimeIn(Strict):
    series: Key | None = Field(None, description="All series by default.")
    start: Stamp
    end: Stamp
    note: Text | None = None


class DowntimeOut(BaseModel):
    id: int
    series: str | None
    start: datetime
    end: datetime
    note: str | None


def _shown(row: sa.Row[Any]) -> DowntimeOut:
    return DowntimeOut(
        **row._asdict() | {"start": to_datetime(row.start), "end": to_datetime(row.end)}
    )


@router.post("/detectors/{name}/downtime", status_code=201)
def add_downtime(
    name: str, body: DowntimeIn, service: TheService, caller: TheCaller
) -> DowntimeOut:
    """Keep a past or planned time range out of training and alerts."""
    with turn_of(service.database, name) as (turn, detector):
        connection = turn.connection
        require_series(detector)
        [(start, end)] = read_spans(detector, [(body.start, body.end)])
        series = known_series(connection, detector, body.series)
        shown = _shown(
            downtimes.add(
                turn.write(), detector.id, series=series, start=start, end=end, note=body.note
            )
        )
        detectors.update(connection, detector.id)
        audit.record(connection, detector.id, caller.author, "downtime.added", shown.model_dump())
    service.registry.refresh(name)
    return shown


@router.get("/detectors/{name}/downtime")
def list_downtime(name: str, service: TheService, window: Paged) -> Page[DowntimeOut]:
    with service.database.read() as connection:
        found, cursor = downtimes.listing(connection, detectors.get(connection, name).id, window)
    return Page(items=[_shown(each) for each in found], next_cursor=cursor)


@router.delete("/detectors/{name}/downtime/{downtime_id}", status_code=204)
def delete_downtime(name: str, downtime_id: Serial, service: TheService, caller: TheCaller) -> None:
    with service.database.write() as connection:
        detector = detectors.get(connection, name)
        downtimes.delete(connection, detector.id, downtime_id)
        detectors.update(connection, detector.id)
        audit.record(
            connection, detector.id, caller.author, "downtime.deleted", {"id": downtime_id}
        )
    service.registry.refresh(name)
