"""Uploaded tables. Each chunk holds its cells as received, and beside them its rows' keys."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from models.errors import NotFound
from models.table.cells import Chunk, Table
from models.table.schema import Notation
from store.db.paging import Window, page
from store.db.tables import chunks, uploads
from store.detectors import Detector


def add(connection: sa.Connection, detector_id: int, table: Table, **described: Any) -> sa.Row[Any]:
    values = {
        "detector_id": detector_id,
        "rows": table.height,
        "separator": table.separator,
        "notation": table.notation,
        "columns": table.names,
    }
    return connection.execute(uploads.insert().values(values | described).returning(uploads)).one()


def add_chunks(connection: sa.Connection, upload_id: int, table: Table, keys: pl.DataFrame) -> None:
    for chunk, packed_keys in zip(table.chunks, _keys_by_chunk(table, keys), strict=True):
        row = {"upload_id": upload_id, "keys": packed_keys, "cells": chunk.parquet}
        connection.execute(chunks.insert(), row)


def replace_keys(
    connection: sa.Connection, upload_id: int, table: Table, keys: pl.DataFrame
) -> None:
    ids = sa.select(chunks.c.id).where(chunks.c.upload_id == upload_id).order_by(chunks.c.id)
    for chunk_id, packed in zip(
        connection.scalars(ids).all(), _keys_by_chunk(table, keys), strict=True
    ):
        connection.execute(chunks.update().where(chunks.c.id == chunk_id), {"keys": packed})


def _keys_by_chunk(table: Table, keys: pl.DataFrame) -> Iterator[bytes]:
    start = 0
    for chunk in table.chunks:
        yield Chunk(keys.slice(start, chunk.height)).parquet
        start += chunk.height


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


def table_of(connection: sa.Connection, detector: Detector, upload: sa.Row[Any]) -> Table:
    query = sa.select(chunks.c.cells).where(chunks.c.upload_id == upload.id).order_by(chunks.c.id)
    # Fetched one at a time, so that the driver never holds a second copy of a large upload.
    blobs = connection.scalars(query, execution_options={"yield_per": 1})
    return _table(detector, upload, blobs)


def table_of_chunk(connection: sa.Connection, detector: Detector, chunk_id: int) -> Table:
    query = sa.select(chunks.c.cells, uploads.c.notation, uploads.c.separator).join(uploads)
    row = connection.execute(query.where(chunks.c.id == chunk_id)).one()
    return _table(detector, row, [row.cells])


def _table(detector: Detector, upload: Any, blobs: Iterable[bytes]) -> Table:
    notation = Notation(**upload.notation).otherwise(detector.settings.notation)
    return Table([Chunk(blob) for blob in blobs], notation, upload.separator)


def times(connection: sa.Connection, detector_id: int) -> dict[int, datetime]:
    """When each upload came, by its id."""
    query = sa.select(uploads.c.id, uploads.c.created_at).where(
        uploads.c.detector_id == detector_id
    )
    return {row.id: row.created_at for row in connection.execute(query.order_by(uploads.c.id))}


def keys(connection: sa.Connection, detector_id: int) -> list[pl.DataFrame]:
    """Per chunk, oldest first: its rows' keys, and where each row is kept."""
    query = sa.select(chunks.c.id, chunks.c.upload_id, uploads.c.replaces, chunks.c["keys"]).join(
        uploads
    )
    rows = connection.execute(
        query.where(uploads.c.detector_id == detector_id).order_by(chunks.c.id)
    )
    return [
        Chunk(packed).frame.with_columns(
            upload_id=pl.lit(upload_id, pl.Int32),
            chunk_id=pl.lit(chunk_id, pl.Int32),
            row=pl.int_range(pl.len(), dtype=pl.Int32),
            rank=pl.lit(upload_id if replaces else 0, pl.Int32),
        )
        for chunk_id, upload_id, replaces, packed in rows
    ]


def delete(connection: sa.Connection, detector_id: int, upload_id: int) -> None:
    removal = uploads.delete().where(
        uploads.c.detector_id == detector_id, uploads.c.id == upload_id
    )
    if not connection.execute(removal).rowcount:
        raise NotFound(f"The detector has no upload {upload_id}.")
