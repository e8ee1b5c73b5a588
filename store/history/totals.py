"""A detector's counts and clock, and each series' extent. They change with the rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from models.errors import NotFound
from models.history.labels import Counts
from models.history.rows import FOR_EVER
from models.series.silence import NOT_DUE
from store.db.connection import among
from store.db.paging import Window, page
from store.db.tables import series, totals

_ADVANCE = (
    totals.update()
    .where(totals.c.detector_id == sa.bindparam("detector"))
    .values(
        {
            name: totals.c[name] + sa.bindparam(f"more_{name}")
            for name in ("clock", "records", "anomalies", "normal")
        }
    )
    .returning(totals.c.clock)
)
_SAVE = """
    INSERT INTO series (detector_id, name, revision, edited, start, "end", points, due) {rows}
    ON CONFLICT (detector_id, name) DO UPDATE SET
        revision = excluded.revision, edited = excluded.edited,
        start = excluded.start, "end" = excluded."end", points = excluded.points, due = excluded.due
    WHERE series.revision = excluded.revision - 1
"""
# PostgreSQL takes all rows in one value, and locks them in its order.
_FROM_JSON = """
    SELECT {detector_id}, each ->> 0, (each -> 1)::bigint, (each -> 2)::bigint,
        (each -> 3)::bigint, (each -> 4)::bigint, (each -> 5)::bigint, (each -> 6)::bigint
    FROM jsonb_array_elements(%s::jsonb) AS each
"""
NO_CHANGE = Counts(0, 0, 0, 0)


class Extent(NamedTuple):
    name: str
    revision: int = 0
    edited: int = 0
    start: int = FOR_EVER
    end: int = -FOR_EVER
    points: int = 0
    due: int = NOT_DUE


class Stale(Exception):
    """Another request changed one of the series first."""


_EXTENTS = sa.select(*series.c[Extent._fields])


def counts(connection: sa.Connection, detector_id: int) -> Counts:
    query = sa.select(*totals.c["records", "anomalies", "normal"])
    records, anomalies, normal = connection.execute(query.filter_by(detector_id=detector_id)).one()
    return Counts(records, anomalies, normal, records - anomalies - normal)


def clock(connection: sa.Connection, detector_id: int) -> int:
    """The last tick."""
    return connection.scalar(sa.select(totals.c.clock).filter_by(detector_id=detector_id)) or 0


def advance(
    connection: sa.Connection, detector_id: int, ticks: int, more: Counts = NO_CHANGE
) -> int:
    """Returns the first of the ticks."""
    steps = {
        "detector": detector_id,
        "more_clock": ticks,
        "more_records": more.records,
        "more_anomalies": more.anomalies,
        "more_normal": more.normal,
    }
    if (last := connection.scalar(_ADVANCE, steps)) is None:
        raise NotFound("The detector was deleted meanwhile.")
    return last - ticks + 1


def extents(connection: sa.Connection, detector_id: int, names: Sequence[str]) -> list[Extent]:
    rows = among(
        connection, _EXTENTS.where(series.c.detector_id == detector_id), series.c.name, names
    )
    known = {row[0]: Extent._make(row) for row in rows}
    return [known.get(name) or Extent(name) for name in names]


def overdue(connection: sa.Connection, detector_id: int, now: int) -> list[Extent]:
    """The series that were live, and whose next point should have come by now."""
    query = _EXTENTS.where(series.c.detector_id == detector_id, series.c.due.between(1, now))
    return [Extent._make(row) for row in connection.execute(query.order_by(series.c.name))]


def save(connection: sa.Connection, detector_id: int, revised: list[Extent]) -> None:
    """Each must be one revision ahead of the stored one. They come sorted by name."""
    if not revised:
        return
    if connection.dialect.name == "sqlite":
        rows = f"VALUES ({detector_id}, ?, ?, ?, ?, ?, ?, ?)"
        saved = connection.exec_driver_sql(_SAVE.format(rows=rows), revised)
    else:
        rows, as_json = _FROM_JSON.format(detector_id=detector_id), msgspec.json.encode(revised)
        saved = connection.exec_driver_sql(
            _SAVE.format(rows=rows), (as_json.decode(),), {"preserve_rowcount": True}
        )
    if saved.rowcount != len(revised):
        raise Stale


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    """The series that have points."""
    query = _EXTENTS.where(series.c.detector_id == detector_id, series.c.points > 0)
    return page(connection, query, series.c.name, window, newest_first=False)
