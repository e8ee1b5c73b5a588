"""Revision 0001 kept uploads as Parquet, and streamed and flagged rows as a JSON text each."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa

from migrations.from_0001.tables import Tables
from models.errors import BadInput
from models.history.layout import Layout
from models.history.rows import ROWS, Origin
from models.table.cells import Chunk, Table
from models.table.json_records import json_table
from models.table.reader import Reader
from models.table.schema import Notation, features_of, with_role
from models.table.times import DAY, to_datetime, to_micros
from store.db.connection import frame
from store.history import chunks

_POINTS_AT_ONCE = 200_000
_FEWEST_BLANKS = 5


def convert_upload(tables: Tables, upload: sa.Row[Any], first_row: int) -> pl.DataFrame:
    old = tables["chunks"]
    query = (
        sa.select(*old.c["keys", "cells"]).where(old.c.upload_id == upload.id).order_by(old.c.id)
    )
    blobs = tables.connection.execute(query).all()
    keys = pl.concat([Chunk(keys).frame for keys, _ in blobs])
    own = Notation(**upload.notation)
    table = Table(
        [Chunk(cells) for _, cells in blobs],
        own.otherwise(tables.settings.notation),
        upload.separator,
    )
    reader = Reader(table, tables.columns, strict=False)
    for column in features_of(tables.columns):
        # Training will name such a cell, as it would have.
        with suppress(BadInput):
            reader.read(column)
    blank = [
        name
        for name, gaps in upload.quality["gaps"].items()
        if gaps == upload.rows >= _FEWEST_BLANKS
    ]
    origin = Origin.UPLOADED if upload.replaces else Origin.PARTIAL
    rows = keys.select(
        key=pl.nth(0),
        time=pl.col("time") if "time" in keys else pl.lit(0, pl.Int64),
        row=first_row + pl.int_range(pl.len()),
        upload=pl.lit(upload.id, pl.Int64),
    )
    return _store(tables, table, rows, origin, Layout.of(reader, own, blank), upload.created_at)


def convert_points(tables: Tables) -> Iterator[pl.DataFrame]:
    """They take the first ticks."""
    query, first_row = tables.query("points", "series", "time", "created_at", "record"), 1
    points = tables["points"]
    after: sa.ColumnElement[bool] = sa.true()
    timestamp = with_role(tables.columns, "timestamp")
    while found := list[Any](tables.connection.execute(query.where(after).limit(_POINTS_AT_ONCE))):
        after = sa.tuple_(points.c.series, points.c.time) > (found[-1].series, found[-1].time)
        # The zone that a request named was not kept, so each time is spelled out in UTC.
        assert timestamp
        live = [
            (
                series,
                time,
                first_row + at,
                came,
                _decode(record) | {timestamp.name: to_datetime(time)},
            )
            for at, (series, time, came, record) in enumerate(found)
        ]
        yield from _store_live(tables, live, Origin.STREAMED)
        first_row += len(found)


def convert_flagged(tables: Tables, ticks: list[int]) -> Iterator[pl.DataFrame]:
    found = zip(tables.all("flagged", "record_id", "created_at", "record"), ticks, strict=True)
    live = [(key, 0, tick, came, _decode(record)) for (key, came, record), tick in found]
    return _store_live(tables, live, Origin.KEPT)


def _decode(record: str) -> dict[str, Any]:
    return msgspec.json.decode(record)


def _store_live(
    tables: Tables, live: list[tuple[str, int, int, datetime, dict[str, Any]]], origin: Origin
) -> Iterator[pl.DataFrame]:
    """Each has its key, time, tick, arrival and cells."""
    alike = defaultdict(list)
    for key, time, tick, came, record in live:
        alike[to_micros(came) // DAY, frozenset(record)].append(
            ((key, time, tick, 0), came, record)
        )
    for (_, columns), group in alike.items():
        rows, arrivals, records = zip(*group, strict=True)
        table = json_table([msgspec.json.encode(record) for record in records])
        yield _store(
            tables, table, frame(rows, ROWS), origin, Layout(sorted(columns)), max(arrivals)
        )


def _store(
    tables: Tables,
    table: Table,
    rows: pl.DataFrame,
    origin: Origin,
    layout: Layout,
    arrived_at: datetime,
) -> pl.DataFrame:
    for chunk in chunks.pack(table, rows.with_row_index("position"), origin, layout):
        tables.insert("history", [chunk._replace(arrived_at=arrived_at)._asdict()])
    return rows.with_columns(origin=pl.lit(origin, pl.Int8))
