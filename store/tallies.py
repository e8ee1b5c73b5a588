"""Counts over recent traffic, written by every API process."""

from datetime import timedelta

import msgspec
import sqlalchemy as sa

from models.monitoring.drift import RECENT_RECORDS, Tally
from store.db.tables import now, tallies

_RECENT_AGE = timedelta(days=7)


def _recent(detector_id: int, version: int) -> sa.Subquery:
    """The newest tallies that together cover RECENT_RECORDS."""
    running = sa.func.sum(tallies.c.records).over(order_by=tallies.c.id.desc())
    newer = (running - tallies.c.records).label("newer")
    ours = tallies.c.detector_id == detector_id, tallies.c.version == version
    ranked = sa.select(tallies.c.id, newer).where(*ours, tallies.c.created_at > now() - _RECENT_AGE)
    rows = ranked.subquery()
    return sa.select(rows.c.id).where(rows.c.newer < RECENT_RECORDS).subquery()


def add(connection: sa.Connection, detector_id: int, version: int, new: list[Tally]) -> None:
    insert = tallies.insert().values(detector_id=detector_id, version=version)
    rows = [{"records": tally.records, "tally": msgspec.msgpack.encode(tally)} for tally in new]
    connection.execute(insert, rows)


def recent(connection: sa.Connection, detector_id: int, version: int) -> list[Tally]:
    query = sa.select(tallies.c.tally).where(
        tallies.c.id.in_(_recent(detector_id, version).select())
    )
    blobs = connection.scalars(query.order_by(tallies.c.id.desc()))
    return [msgspec.msgpack.decode(blob, type=Tally) for blob in blobs]


def prune(connection: sa.Connection, detector_id: int, active_version: int) -> None:
    stale = tallies.c.id.not_in(_recent(detector_id, active_version).select())
    connection.execute(tallies.delete().where(tallies.c.detector_id == detector_id, stale))
