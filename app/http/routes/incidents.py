from datetime import datetime
from typing import Literal

import polars as pl
from pydantic import BaseModel, Field

from app.http.routes.common import Page, Paged, Serial, Strict, TheCaller, TheService, router_for
from app.review import labeling
from app.review.ranges import label_of_range
from models.checkpoint.reasons import Reason, Resemblance
from models.table.labels import LABEL_NAMES, LABEL_VALUES, LabelName
from store import detectors, incidents, labels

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
