from datetime import datetime
from typing import Literal

import polars as pl
from pydantic import BaseModel, Field

from app.http.routes.common import Page, Paged, Serial, Strict, TheCaller, TheService, router_for
from app.review.labeling import give_labels
from models.checkpoint.reasons import Reason, Resemblance
from models.errors import Conflict
from models.history.rows import spans_of
from models.series.incidents import Incident, IncidentKind
from models.table.labels import LabelName
from store import detectors, incidents, labels
from store.detectors import turn_of
from store.labels import Standing

router = router_for("incidents")


class IncidentOut(BaseModel):
    id: int
    kind: IncidentKind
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
    label: Standing | None = Field(description="`mixed` if its points have both labels.")


class LabeledIncident(IncidentOut):
    change_id: int | None = Field(description="Undoes this label.")


class IncidentLabel(Strict):
    label: LabelName | None


def _spans(found: list[Incident]) -> pl.DataFrame:
    return spans_of((each.series, each.start, each.end) for each in found)


@router.get("/detectors/{name}/incidents")
def list_incidents(
    name: str,
    service: TheService,
    window: Paged,
    status: Literal["open", "closed"] | None = None,
    kind: IncidentKind | None = None,
) -> Page[IncidentOut]:
    """Runs of flagged streamed points, and silences; newest first."""
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        found, cursor = incidents.listing(
            connection, detector.id, window, status and status == "open", kind
        )
        standings = labels.standings(connection, detector, _spans(found))
    items = [
        IncidentOut(**each.described(), label=label if each.kind == "anomaly" else None)
        for each, label in zip(found, standings, strict=True)
    ]
    return Page(items=items, next_cursor=cursor)


@router.post("/detectors/{name}/incidents/{incident_id}/label")
def label_incident(
    name: str, incident_id: Serial, body: IncidentLabel, service: TheService, caller: TheCaller
) -> LabeledIncident:
    """Label all of the incident's points, and those that it goes on to get."""
    with turn_of(service.database, name) as (turn, detector):
        incident = incidents.get(turn.connection, detector.id, incident_id)
        if incident.kind == "silence":
            raise Conflict("A silence has no points to label. If it was planned, add a downtime.")
        change = give_labels(turn, detector, _spans([incident]), [body.label], caller.author)
    with service.database.read() as connection:
        [label] = labels.standings(connection, detector, _spans([incident]))
    return LabeledIncident(**incident.described(), label=label, change_id=change)
