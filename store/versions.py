"""Published checkpoints."""

from typing import Any

import sqlalchemy as sa

from models.errors import NotFound
from store import audit, detectors
from store.db.paging import Window, page
from store.db.tables import versions
from store.detectors import Detector

_DESCRIBED = sa.select(*(column for column in versions.c if column.name != "checkpoint"))


def add(connection: sa.Connection, detector: Detector, **values: Any) -> tuple[int, int]:
    """The new version's id and number. The caller holds the detector's lock."""
    number = detector.last_version + 1
    insert = versions.insert().values(detector_id=detector.id, number=number, **values)
    version_id = connection.execute(insert.returning(versions.c.id)).scalar_one()
    detectors.update(connection, detector.id, last_version=number)
    return version_id, number


def activate(connection: sa.Connection, detector: Detector, number: int, author: str) -> None:
    get(connection, detector.id, number)
    detectors.update(connection, detector.id, active_version=number, drift_told_at=None)
    change = {"version": number, "previous": detector.active_version}
    audit.record(connection, detector.id, author, "version.activated", change)


def _one(
    connection: sa.Connection, query: sa.Select[Any], detector_id: int, number: int
) -> sa.Row[Any]:
    query = query.where(versions.c.detector_id == detector_id, versions.c.number == number)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"The detector has no version {number}.")


def get(connection: sa.Connection, detector_id: int, number: int) -> sa.Row[Any]:
    return _one(connection, _DESCRIBED, detector_id, number)


def checkpoint(connection: sa.Connection, detector_id: int, number: int) -> bytes:
    return _one(connection, sa.select(versions.c.checkpoint), detector_id, number).checkpoint


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    query = _DESCRIBED.where(versions.c.detector_id == detector_id)
    return page(connection, query, versions.c.number, window)


def last_activated(connection: sa.Connection, detector_id: int) -> list[int]:
    """The numbers of the versions that were active most recently, latest first."""
    changes = audit.latest(connection, detector_id, "version.activated", limit=5)
    return list(dict.fromkeys(change["version"] for change in changes))


def prune(connection: sa.Connection, detector: Detector) -> None:
    old = versions.c.number <= detector.last_version - detector.settings.keep_versions
    inactive = versions.c.number != (detector.active_version or 0)
    connection.execute(
        versions.delete().where(versions.c.detector_id == detector.id, old, inactive)
    )
