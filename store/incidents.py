"""Incidents of streamed series."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import Flags
from models.errors import NotFound
from models.history.rows import SPANS, Origin, locate
from models.series.incidents import Advanced, Incident, IncidentKind
from store import webhooks
from store.db.connection import among, frame, update_each
from store.db.paging import Window, page
from store.db.tables import downtimes, incidents
from store.detectors import Detector

_FIELDS = sa.select(*(column for column in incidents.c if column.name != "detector_id"))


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


def near(
    connection: sa.Connection, detector_id: int, names: Iterable[str], start: int, end: int
) -> list[Incident]:
    """These series' open anomalies, and the others that reach into a time range."""
    query = _of(detector_id).where(
        incidents.c.kind == "anomaly",
        incidents.c.open | ((incidents.c.end >= start) & (incidents.c.start <= end)),
    )
    return [
        Incident(**row._asdict()) for row in among(connection, query, incidents.c.series, names)
    ]


def earliest_open(
    connection: sa.Connection, detector_id: int, names: Iterable[str]
) -> dict[str, int]:
    """For each of these series that has open anomalies, the earliest of their ends."""
    query = sa.select(incidents.c.series, sa.func.min(incidents.c.end)).group_by(incidents.c.series)
    query = query.where(
        incidents.c.detector_id == detector_id, incidents.c.open, incidents.c.kind == "anomaly"
    )
    return dict(among(connection, query, incidents.c.series, names))


def open_silences(
    connection: sa.Connection, detector_id: int, names: Iterable[str]
) -> list[Incident]:
    query = _of(detector_id).where(incidents.c.open, incidents.c.kind == "silence")
    return [
        Incident(**row._asdict()) for row in among(connection, query, incidents.c.series, names)
    ]


def spans(
    connection: sa.Connection, detector_id: int, kind: IncidentKind | None = None
) -> pl.DataFrame:
    """With each one's `id` and `peak_time`."""
    query = sa.select(*incidents.c["series", "start", "end", "id", "peak_time"])
    query = query.filter_by(kind=kind) if kind else query
    found = connection.execute(query.where(incidents.c.detector_id == detector_id))
    return frame(found, {**SPANS, "id": pl.Int64, "peak_time": pl.Int64})


def without_points(
    connection: sa.Connection, detector_id: int, rows: pl.DataFrame, gone: Flags
) -> list[int]:
    """The ids of the incidents whose streamed points are all among the rows that go."""
    found, streamed = spans(connection, detector_id), (rows["origin"] == Origin.STREAMED).to_numpy()
    had, left = (
        np.subtract(*locate(rows.filter(each), found)) != 0 for each in (streamed, streamed & ~gone)
    )
    return found["id"].filter(had & ~left).to_list()


def listing(
    connection: sa.Connection,
    detector_id: int,
    window: Window,
    is_open: bool | None = None,
    kind: IncidentKind | None = None,
) -> tuple[list[Incident], str | None]:
    query = _outside_downtime(detector_id)
    if kind:
        query = query.where(incidents.c.kind == kind)
    if is_open is not None:
        query = query.where(incidents.c.open == is_open)
    rows, cursor = page(connection, query, incidents.c.id, window)
    return [Incident(**row._asdict()) for row in rows], cursor


def save(connection: sa.Connection, detector: Detector, changed: list[Advanced]) -> None:
    """Stores new and changed incidents, and tells the webhooks which opened or closed."""
    if new := [whole for whole, parts in changed if not parts]:
        insert = incidents.insert().returning(incidents.c.id, sort_by_parameter_order=True)
        values = [
            {name: value for name, value in vars(each).items() if name != "id"} for each in new
        ]
        ids = connection.scalars(insert.values(detector_id=detector.id), values)
        for incident, incident_id in zip(new, ids, strict=True):
            incident.id = incident_id
    update(connection, [vars(whole) for whole, parts in changed if parts])
    delete(connection, [part.id for _, parts in changed for part in parts[1:] if part.id])
    events: list[tuple[webhooks.Event, Incident]] = []
    for whole, parts in changed:
        was_open = bool(parts) and parts[0].open
        if not parts or (whole.open and not was_open):
            events.append(("incident.opened", replace(whole, open=True)))
        if not whole.open and (was_open or not parts):
            events.append(("incident.closed", whole))
        events += [
            ("incident.closed", replace(part, open=False)) for part in parts[1:] if part.open
        ]
    webhooks.emit_all(
        connection,
        [(event, {"detector": detector.name, **each.described()}) for event, each in events],
    )


def update(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    update_each(connection, incidents, rows)


def delete(connection: sa.Connection, ids: list[int]) -> None:
    for some in batched(ids, 1_000, strict=False):
        connection.execute(incidents.delete().where(incidents.c.id.in_(some)))
