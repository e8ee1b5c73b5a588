"""What is known of each upload. Its rows are in the history."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from models.errors import NotFound
from models.table.cells import Table
from store.db import serials
from store.db.connection import among
from store.db.paging import Window, page
from store.db.tables import uploads


def add(connection: sa.Connection, detector_id: int, table: Table, **described: Any) -> sa.Row[Any]:
    values = {
        "detector_id": detector_id,
        "rows": table.height,
        "separator": table.separator,
        "notation": table.notation,
        "columns": table.names,
    }
    return connection.execute(uploads.insert().values(values | described).returning(uploads)).one()


def _of(detector_id: int) -> sa.Select[Any]:
    return uploads.select().where(uploads.c.detector_id == detector_id)


def every(connection: sa.Connection, detector_id: int) -> list[sa.Row[Any]]:
    return list(connection.execute(_of(detector_id).order_by(uploads.c.id)))


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    return page(connection, _of(detector_id), uploads.c.id, window)


def earlier_try(connection: sa.Connection, detector_id: int, key: str) -> sa.Row[Any] | None:
    return connection.execute(_of(detector_id).where(uploads.c.idempotency_key == key)).first()


def reserve_id(connection: sa.Connection) -> int:
    """Rows are named after their upload before it is written."""
    return serials.reserve(connection, uploads.name)


def get(connection: sa.Connection, detector_id: int, upload_id: int) -> sa.Row[Any]:
    if row := connection.execute(_of(detector_id).where(uploads.c.id == upload_id)).first():
        return row
    raise NotFound(f"The detector has no upload {upload_id}.")


def existing(connection: sa.Connection, ids: Iterable[int]) -> set[int]:
    return {row.id for row in among(connection, sa.select(uploads.c.id), uploads.c.id, ids)}


def update(connection: sa.Connection, upload_id: int, **values: Any) -> None:
    connection.execute(uploads.update().where(uploads.c.id == upload_id), values)


def delete(connection: sa.Connection, upload_id: int) -> None:
    connection.execute(uploads.delete().where(uploads.c.id == upload_id))
