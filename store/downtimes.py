"""Time ranges that are kept out of training and alerts."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from models.arrays import Flags, Indices
from models.errors import NotFound
from models.series.timeline import within
from store.db.paging import Window, page
from store.db.tables import downtimes


def add(connection: sa.Connection, detector_id: int, **values: Any) -> sa.Row[Any]:
    insert = downtimes.insert().values(detector_id=detector_id, **values)
    return connection.execute(insert.returning(downtimes)).one()


def _of(detector_id: int) -> sa.Select[Any]:
    return downtimes.select().where(downtimes.c.detector_id == detector_id)


def every(connection: sa.Connection, detector_id: int) -> list[sa.Row[Any]]:
    return list(connection.execute(_of(detector_id)))


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    return page(connection, _of(detector_id), downtimes.c.id, window)


def delete(connection: sa.Connection, detector_id: int, downtime_id: int) -> None:
    ours = downtimes.c.detector_id == detector_id, downtimes.c.id == downtime_id
    if not connection.execute(downtimes.delete().where(*ours)).rowcount:
        raise NotFound(f"The detector has no downtime {downtime_id}.")


def covered(ranges: list[sa.Row[Any]], series: str, times: Indices) -> Flags:
    """Which of a series' sorted times fall in a range. One without a series covers them all."""
    inside = np.zeros(len(times), bool)
    for each in ranges:
        if each.series in (None, series):
            inside[within(times, each.start, each.end)] = True
    return inside
