from datetime import datetime
from typing import Any, Literal

import polars as pl
import sqlalchemy as sa
from pydantic import BaseModel, Field

from app import labeling
from app.review import label_of_range
from app.routes.common import (
    Page,
    Paged,
    Serial,
    Strict,
    TheCaller,
    TheService,
    require_series,
    router_for,
)
from app.spans import Key, Stamp, read_names, read_spans
from models.cells.times import to_datetime
from models.labels import LABEL_NAMES, LABEL_VALUES, LabelName
from models.reasons import Reason, Resemblance
from models.settings import Text
from store import audit, detectors, downtimes, incidents, labels

router = router_for("incidents")


class IncidentOut(BaseModel):
    id: int
    series: str | None
    status: Literal["open", "closed"]
    start: datetime
    end: datetime = Field(description="The last flagged point so far.")
    points: int
    peak_time: datetime
    peak_score: float
    sensors: list[str]
    reasons: list[Reason]
    resembles: Resemblance
    label: LabelName | None


class IncidentLabel(Strict):
    label: LabelName | None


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


@router.get("/detectors/{name}/incidents")
def list_incidents(
    name: str, service: TheService, window: Paged, status: Literal["open", "closed"] | None = None
) -> Page[IncidentOut]:
    """Runs of flagged streamed points, newest first."""
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        found, cursor = incidents.listing(
            connection, detector.id, window, status and status == "open"
        )
        log = labels.ranges(connection, detector.id) if found else pl.DataFrame()
    items = [
        IncidentOut(**each.described(), label=LABEL_NAMES[label_of_range(log, each)])
        for each in found
    ]
    return Page(items=items, next_cursor=cursor)


@router.post("/detectors/{name}/incidents/{incident_id}/label")
def label_incident(
    name: str, incident_id: Serial, body: IncidentLabel, service: TheService, caller: TheCaller
) -> IncidentOut:
    """Label all of the incident's points so far, for the next training."""
    with service.database.write() as connection:
        detector = detectors.get(connection, name)
        incident = incidents.get(connection, detector.id, incident_id)
        row = {"series": incident.series, "start": incident.start, "end": incident.end}
        labeling.add(
            connection,
            detector,
            pl.DataFrame([row | {"label": LABEL_VALUES[body.label]}]),
            caller.author,
        )
    return IncidentOut(**incident.described(), label=body.label)


def _shown(row: sa.Row[Any]) -> DowntimeOut:
    return DowntimeOut(
        **row._asdict() | {"start": to_datetime(row.start), "end": to_datetime(row.end)}
    )


@router.post("/detectors/{name}/downtime", status_code=201)
def add_downtime(
    name: str, body: DowntimeIn, service: TheService, caller: TheCaller
) -> DowntimeOut:
    """Keep a past or planned time range out of training and alerts."""
    with service.database.write() as connection:
        detector = require_series(detectors.get(connection, name))
        [(start, end)] = read_spans(detector, [(body.start, body.end)])
        series = read_names([body.series])[0] if detector.settings.series_column else None
        shown = _shown(
            downtimes.add(
                connection, detector.id, series=series or None, start=start, end=end, note=body.note
            )
        )
        audit.record(connection, detector.id, caller.author, "downtime.added", shown.model_dump())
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
        audit.record(
            connection, detector.id, caller.author, "downtime.deleted", {"id": downtime_id}
        )
