"""Streamed points, and the lock that orders the requests to one series."""

from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from store.db.connection import frame
from store.db.tables import points, series_locks

_LOCK = sa.text(
    "INSERT INTO series_locks (detector_id, series, revision) VALUES (:detector_id, :series, 1) "
    "ON CONFLICT (detector_id, series) DO UPDATE SET revision = series_locks.revision + 1 "
    "RETURNING revision"
)
_ADD = points.insert()


def lock_series(connection: sa.Connection, detector_id: int, series: str) -> int:
    """The series' new revision. If that is not one more than a cache's, the cache is stale."""
    return connection.execute(_LOCK, {"detector_id": detector_id, "series": series}).scalar_one()


def outdate_caches(connection: sa.Connection, detector_id: int) -> None:
    ours = series_locks.c.detector_id == detector_id
    # Locked in the order that stream requests use, so that neither waits for the other for ever.
    for series in sorted(connection.scalars(sa.select(series_locks.c.series).where(ours))):
        lock_series(connection, detector_id, series)


def add(
    connection: sa.Connection, detector_id: int, series: str, times: list[int], records: list[str]
) -> None:
    rows = [
        {"detector_id": detector_id, "series": series, "time": time, "record": record}
        for time, record in zip(times, records, strict=True)
    ]
    if rows:
        connection.execute(_ADD, rows)


def _of(detector_id: int, series: str) -> tuple[sa.ColumnElement[bool], ...]:
    return points.c.detector_id == detector_id, points.c.series == series


def around(
    connection: sa.Connection, detector_id: int, series: str, start: int, end: int, before: int
) -> list[sa.Row[Any]]:
    """`time` and `record` from `start` to `end`, and of `before` earlier points; oldest first."""
    query = sa.select(points.c.time, points.c.record).where(*_of(detector_id, series))
    earlier = query.where(points.c.time < start).order_by(points.c.time.desc()).limit(before)
    inside = query.where(points.c.time.between(start, end)).order_by(points.c.time)
    return [*reversed(connection.execute(earlier).all()), *connection.execute(inside)]


def last_times(
    connection: sa.Connection, detector_id: int, series: str, span: tuple[int, int], count: int
) -> list[int]:
    query = sa.select(points.c.time).where(*_of(detector_id, series), points.c.time.between(*span))
    return list(connection.scalars(query.order_by(points.c.time.desc()).limit(count)))


def spans(connection: sa.Connection, detector_id: int) -> pl.DataFrame:
    """Each series' `start`, `end` and number of `points`."""
    span = sa.func.min(points.c.time), sa.func.max(points.c.time), sa.func.count()
    query = sa.select(points.c.series, *span).where(points.c.detector_id == detector_id)
    schema = {"series": pl.String, "start": pl.Int64, "end": pl.Int64, "points": pl.Int64}
    return frame(connection.execute(query.group_by(points.c.series)), schema)


def _all(detector_id: int, *columns: str) -> sa.Select[Any]:
    query = sa.select(*points.c[columns]).where(points.c.detector_id == detector_id)
    return query.order_by(points.c.series, points.c.time)


def keys(connection: sa.Connection, detector_id: int) -> pl.DataFrame:
    """With each point's `row` in `records`."""
    result = connection.execute(_all(detector_id, "series", "time"))
    keys = frame(result, {"series": pl.String, "time": pl.Int64})
    return keys.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))


def records(connection: sa.Connection, detector_id: int) -> list[str]:
    return list(connection.scalars(_all(detector_id, "record")))


def count(connection: sa.Connection, detector_id: int) -> int:
    query = sa.select(sa.func.count()).where(points.c.detector_id == detector_id)
    return connection.scalar(query) or 0


def last_stale(connection: sa.Connection, detector_id: int, before: datetime) -> dict[str, int]:
    """Per series, the time of the last point that arrived before `before`."""
    query = sa.select(points.c.series, sa.func.max(points.c.time)).group_by(points.c.series)
    stale = points.c.detector_id == detector_id, points.c.created_at < before
    return {series: time for series, time in connection.execute(query.where(*stale))}  # noqa: C416


def times(connection: sa.Connection, detector_id: int, series: str) -> list[int]:
    return list(connection.scalars(_all(detector_id, "time").where(points.c.series == series)))


def delete(
    connection: sa.Connection, detector_id: int, series: str, start: int, end: int, before: datetime
) -> None:
    stale = points.c.time.between(start, end), points.c.created_at < before
    connection.execute(points.delete().where(*_of(detector_id, series), *stale))
