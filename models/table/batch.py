"""A request's rows, typed by a version's schema and ready to score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import polars as pl

from models.arrays import Floats, Indices
from models.errors import BadInput, Notice, listed, quoted
from models.table.cells import Record, Table
from models.table.features import UNSEEN, Features
from models.table.notation import read_instants
from models.table.reader import Reader
from models.table.schema import Column, with_role

MOST_NEW_CATEGORIES = 20


@dataclass(slots=True)
class Points:
    series: list[str]
    times: Indices
    stamps: list[Any]
    """The timestamps as they were sent."""
    latest: Indices | None = None
    """With a zone whose clocks go back: the latest instant that each timestamp could mean."""


@dataclass(slots=True)
class Batch:
    values: Floats
    records: Callable[[Sequence[int]], list[str]]
    """Gives some of the rows as JSON, to be kept or shown."""
    ids: list[str | None] | None = None
    points: Points | None = None
    notices: list[Notice] = field(default_factory=list)
    new_categories: dict[str, list[str]] = field(default_factory=dict)


def read_batch(table: Table, columns: list[Column], features: Features) -> Batch:
    reader = Reader(table, columns)
    if table.height:
        _require_columns(reader)
    return batch_of(reader, features)


def batch_of(reader: Reader, features: Features) -> Batch:
    columns = reader.columns
    new_categories: dict[str, list[str]] = {}
    values = read_values(reader, features, new_categories)
    batch = Batch(values, lambda rows: plain_records(reader, rows), notices=reader.notices)
    batch.new_categories = new_categories
    if timestamp := with_role(columns, "timestamp"):
        keys, stamps = reader.points(), _jsonable(reader.cells(timestamp))
        batch.points = Points(keys["series"].to_list(), keys["time"].to_numpy(), stamps.to_list())
        if (notation := reader.notations[timestamp.name]).timezone:
            latest, _ = read_instants(
                timestamp, reader.cells(timestamp), notation, second_pass=True
            )
            batch.points.latest = latest.to_numpy()
    elif (id_column := with_role(columns, "id")) and id_column.name in reader.names:
        batch.ids = reader.keys(id_column, blanks_allowed=True).to_list()
    return batch


def _require_columns(reader: Reader) -> None:
    needed = [c.name for c in reader.columns if c.role != "id" and not c.optional]
    advice = "Send null for a missing value, or list the column in optional_columns."
    if absent := [name for name in needed if name not in reader.names]:
        unknown = [name for name in reader.table.names if name not in reader.names.values()]
        instead = f" Not known here: {listed(unknown)}." if unknown else ""
        raise BadInput(f"The table lacks the columns {listed(absent)}.{instead} {advice}")
    for name in needed:
        if row := reader.table.absent.get(reader.names[name]):
            raise BadInput(f"Row {row} lacks the column {quoted(name)}. {advice}")


def read_values(
    reader: Reader, features: Features, new_categories: dict[str, list[str]] | None = None
) -> Floats:
    values = np.empty((len(features.encodings), reader.table.height))
    for row, encoding in zip(values, features.encodings, strict=True):
        read = reader.read(encoding.column)
        row[:] = encoding.values(read)
        if new_categories is not None and read.dtype == pl.String and (row == UNSEEN).any():
            new = read.filter(row == UNSEEN).unique(maintain_order=True)
            new_categories[encoding.column.name] = new.head(MOST_NEW_CATEGORIES).to_list()
    return values.T


def plain_records(reader: Reader, rows: Sequence[int]) -> list[str]:
    """Rows as JSON that reads the same anywhere: numbers as numbers, and times in UTC."""
    if not rows:
        return []
    by_name = {reader.names[c.name]: c for c in reader.columns if c.name in reader.names}
    lenient = Reader(reader.table.take(rows), reader.columns, strict=False)
    cells = {}
    for name in reader.table.names:
        column, picked = by_name.get(name), lenient.table.column(name)
        plain = _jsonable(picked).to_list()
        if column and column.role == "feature" and column.type in ("number", "time"):
            lenient.table.notation = reader.notation_of(column)
            read = lenient.read(column, picked)
            read = read.cast(pl.Datetime("us", "UTC")) if column.type == "time" else read
            # What cannot be read stays as it came, in case the column's type is corrected.
            plain = [
                sent if value is None else value
                for value, sent in zip(_jsonable(read), plain, strict=True)
            ]
        cells[column.name if column else name] = plain
    records: list[Record] = [
        dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)
    ]
    return [msgspec.json.encode(record).decode() for record in records]


def _jsonable(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Datetime:
        zone = "%:z" if getattr(cells.dtype, "time_zone", None) else ""
        return cells.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}")
    plain = cells.dtype.is_integer() or cells.dtype in (pl.Float64, pl.Boolean)
    return cells if plain else cells.cast(pl.String)
