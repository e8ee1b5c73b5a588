"""Incidents of streamed series."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from models.errors import NotFound
from models.series.incidents import Incident
from store import webhooks
from store.db.paging import Window, page
from store.db.tables import downtimes, incidents
from store.detectors import Detector

_FIELDS = sa.select(*(column for column in incidents.c if column.name != "detector_id"))
_UPDATE = incidents.update().where(incidents.c.id == sa.bindparam("incident_id"))


def _of(detector_id: int) -> sa.Select[Any]:
    return _FIELDS.where(incidents.c.detector_id == detector_id)


def _outside_downtime(detector_id: int) -> sa.Select[Any]:
    covering = sa.exists().where(
        downtimes.c.detector_id == detector_id,
        sa.or_(downtimes.c.series.is_(None), downtimes.c.series == incidents.c.series),
        downtimes.c.start <= incidents.c.start,
        downtimes.c.end >= incidents.c.end,
    )
    return _of(detector_id).where(~covering)


def get(connection: sa.Connection, detector_id: int, incident_id: int) -> Incident:
    if row := connection.execute(_of(detector_id).where(incidents.c.id == incident_id)).first():
        return Incident(**row._asdict())
    raise NotFound(f"The detector has no incident {incident_id}.")


def open_one(connection: sa.Connection, detector_id: int, series: str) -> Incident | None:
    query = _of(detector_id).where(incidents.c.series == series, incidents.c.open)
    row = connection.execute(query).first()
    return Incident(**row._asdict()) if row else None


def spans(connection: sa.Connection, detector_id: int) -> list[sa.Row[Any]]:
    query = sa.select(*incidents.c["series", "start", "end"])
    return list(connection.execute(query.where(incidents.c.detector_id == detector_id)))


def listing(
    connection: sa.Connection, detector_id: int, window: Window, is_open: bool | None = None
) -> tuple[list[Incident], str | None]:
    query = _outside_downtime(detector_id)
    if is_open is not None:
        query = query.where(incidents.c.open == is_open)
    rows, cursor = page(connection, query, incidents.c.id, window)
    return [Incident(**row._asdict()) for row in rows], cursor


def save(connection: sa.Connection, detector: Detector, incident: Incident) -> None:
    """Store a new or changed incident, and tell the webhooks if it opened or closed."""
    values = {name: value for name, value in vars(incident).items() if name != "id"}
    if incident.id is None:
        insert = incidents.insert().values(detector_id=detector.id, **values)
        incident.id = connection.execute(insert.returning(incidents.c.id)).scalar_one()
        _tell(connection, "incident.opened", detector, replace(incident, open=True))
    else:
        connection.execute(_UPDATE, values | {"incident_id": incident.id})
    if not incident.open:
        _tell(connection, "incident.closed", detector, incident)


def _tell(
    connection: sa.Connection, event: webhooks.Event, detector: Detector, incident: Incident
) -> None:
    webhooks.emit(connection, event, {"detector": detector.name, **incident.described()})


def prune(connection: sa.Connection, detector_id: int, series: str, start: int, end: int) -> None:
    """Drop the closed incidents that lie within a span whose points are gone."""
    ours = incidents.c.detector_id == detector_id, incidents.c.series == series, ~incidents.c.open
    inside = incidents.c.start >= start, incidents.c.end <= end
    connection.execute(incidents.delete().where(*ours, *inside))
