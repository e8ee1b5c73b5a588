"""Time ranges that are kept out of training and alerts."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from models.arrays import Flags
from models.errors import NotFound
from models.history.rows import covered, spans_of
from models.series.downtime import Downtime
from store.db.connection import update_each
from store.db.paging import Window, page
from store.db.tables import downtimes


def add(connection: sa.Connection, detector_id: int, **values: Any) -> sa.Row[Any]:
    insert = downtimes.insert().values(detector_id=detector_id, **values)
    return connection.execute(insert.returning(downtimes)).one()


def _of(detector_id: int) -> sa.Select[Any]:
    return downtimes.select().where(downtimes.c.detector_id == detector_id)


def every(connection: sa.Connection, detector_id: int) -> list[sa.Row[Any]]:
    return list(connection.execute(_of(detector_id)))


def of(connection: sa.Connection, detector_id: int) -> Downtime:
    return Downtime((each.series, each.start, each.end) for each in every(connection, detector_id))


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    return page(connection, _of(detector_id), downtimes.c.id, window)


def delete(connection: sa.Connection, detector_id: int, downtime_id: int) -> None:
    ours = downtimes.c.detector_id == detector_id, downtimes.c.id == downtime_id
    if not connection.execute(downtimes.delete().where(*ours)).rowcount:
        raise NotFound(f"The detector has no downtime {downtime_id}.")


def cover(ranges: list[sa.Row[Any]], rows: pl.DataFrame) -> Flags:
    """Which of the sorted rows fall in a range. One without a series is for all."""
    inside = covered(
        rows, spans_of((each.series, each.start, each.end) for each in ranges if each.series)
    )
    for each in ranges:
        if not each.series:
            inside |= rows["time"].is_between(each.start, each.end).to_numpy()
    return inside


def move(connection: sa.Connection, moved: list[dict[str, Any]]) -> None:
    update_each(connection, downtimes, moved)
