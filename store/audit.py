"""Who changed what."""

from typing import Any

import sqlalchemy as sa

from store.db.paging import Window, page
from store.db.tables import changes


def record(
    connection: sa.Connection, detector_id: int, author: str, action: str, detail: dict[str, Any]
) -> None:
    row = {"detector_id": detector_id, "author": author, "action": action, "detail": detail}
    connection.execute(changes.insert(), row)


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    query = changes.select().where(changes.c.detector_id == detector_id)
    return page(connection, query, changes.c.id, window)


def latest(connection: sa.Connection, detector_id: int, action: str, limit: int) -> list[Any]:
    query = sa.select(changes.c.detail).order_by(changes.c.id.desc()).limit(limit)
    ours = changes.c.detector_id == detector_id, changes.c.action == action
    return list(connection.scalars(query.where(*ours)))
