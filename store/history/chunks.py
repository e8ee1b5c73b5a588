"""Rows and their cells, packed into chunks and unpacked again.

A chunk is Parquet; or JSON, which is far cheaper for the few rows of a small request.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched, groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import Indices
from models.history.layout import Layout
from models.history.rows import ROWS
from models.table.cells import Chunk, Table
from models.table.json_records import json_table
from store.db.connection import frame, is_writing
from store.db.tables import history, now

FULL_ROWS = 16_384
FEW_ROWS = 64
_FEWEST_FULL_ROWS = 1_000
_FULL_CELLS = 500_000
# Rows are sorted this many cells at a time, which bounds memory. Merging sorts the rest out.
_SORTED_CELLS = 6_000_000
_CHUNKS_PER_QUERY = 500
_INSERT = history.insert()


class Packed(NamedTuple):
    """A chunk that is ready to be written."""

    origin: int
    layout_digest: int
    rows: int
    first_key: str
    last_key: str
    start: int
    end: int
    first_row: int
    last_row: int
    layout: str
    keys: bytes
    cells: bytes
    level: int = 0
    arrived_at: datetime | None = None


def full_rows(columns: int) -> int:
    return min(FULL_ROWS, max(_FEWEST_FULL_ROWS, _FULL_CELLS // max(1, columns)))


def pack(table: Table, rows: pl.DataFrame, origin: int, layout: Layout) -> list[Packed]:
    """`rows` have their `position` in the table."""
    packed, start, rows = [], 0, rows.sort("position")
    for part in _parts(table):
        positions = rows["position"].search_sorted(pl.Series([start, start + part.height]))
        if len(ours := rows[positions[0] : positions[1]].sort("key", "time", "row")):
            cells, count = part.joined(), -(-len(ours) // full_rows(len(part.names)))
            for some in ours.iter_slices(-(-len(ours) // count)):
                packed.append(_packed(some, cells[some["position"] - start], origin, layout))
        start += part.height
    return packed


def _parts(table: Table) -> Iterator[Table]:
    chunks, size = [], 0
    for chunk in table.chunks:
        chunks.append(chunk)
        if (size := size + chunk.height * len(chunk.positions)) >= _SORTED_CELLS:
            yield Table(chunks)
            chunks, size = [], 0
    if chunks:
        yield Table(chunks)


def _packed(rows: pl.DataFrame, cells: pl.DataFrame, origin: int, layout: Layout) -> Packed:
    key, time, row = rows["key"], rows["time"].to_numpy(), rows["row"].to_numpy()
    keys = rows.select(ROWS.names()).with_columns(row=row - row.min())
    bounds = map(int, (time.min(), time.max(), row.min(), row.max()))
    blobs = Chunk(keys).parquet, Chunk(cells).parquet
    return Packed._make(
        (origin, layout.digest, len(rows), key[0], key[-1], *bounds, layout.text, *blobs, 0, None)
    )


def pack_json(
    keys: list[str],
    times: list[int],
    records: list[str],
    first_row: int,
    origin: int,
    layout: Layout,
) -> list[Packed]:
    """Live rows, from each one's JSON."""
    if len(keys) > FEW_ROWS:
        rows = live_rows(keys, times, first_row).with_row_index("position")
        return pack(json_table(records), rows, origin, layout)
    bounds = min(keys), max(keys), min(times), max(times), first_row, first_row + len(keys) - 1
    blobs = msgspec.json.encode([keys, times]), "\n".join(map(_one_line, records)).encode()
    return [Packed(origin, layout.digest, len(keys), *bounds, layout.text, *blobs)]


def _one_line(record: str) -> str:
    """In JSON, a line break can only be spacing."""
    return record.replace("\n", "").replace("\r", "")


def live_rows(
    keys: list[str] | pl.Series, times: list[int] | Indices, first_row: int
) -> pl.DataFrame:
    rows = np.arange(first_row, first_row + len(keys))
    return pl.DataFrame({"key": keys, "time": times, "row": rows, "upload": 0 * rows}, ROWS)


def add(connection: sa.Connection, detector_id: int, chunks: list[Packed]) -> None:
    for chunk in chunks:
        shared = {"detector_id": detector_id, "arrived_at": chunk.arrived_at or now()}
        connection.execute(_INSERT, chunk._asdict() | shared)


def delete(connection: sa.Connection, ids: Sequence[int]) -> bool:
    """False if some were gone already."""
    parts = batched(ids, _CHUNKS_PER_QUERY, strict=False)
    removals = (
        connection.execute(history.delete().where(history.c.id.in_(some))) for some in parts
    )
    return sum(removal.rowcount for removal in removals) == len(ids)


def fetch(connection: sa.Connection, ids: Iterable[int], *columns: str) -> Iterator[sa.Row[Any]]:
    """Some columns of these chunks, in the order of their ids."""
    assert not is_writing(connection), "history is read before the write transaction begins"
    query = sa.select(history.c.id, *history.c[columns]).order_by(history.c.id)
    for some in batched(sorted(ids), _CHUNKS_PER_QUERY, strict=False):
        yield from connection.execute(query.where(history.c.id.in_(some))).all()


def rows_of(connection: sa.Connection, ids: Iterable[int]) -> pl.DataFrame:
    """All rows of these chunks, with their `origin`, their `chunk` and their `place` in it."""
    found = list(fetch(connection, ids, "origin", "rows", "first_row", "keys"))
    parts = [pl.DataFrame(schema=ROWS)]
    for is_json, some in groupby(found, lambda chunk: chunk[-1].startswith(b"[")):
        blobs = [chunk[-1] for chunk in some]
        parts += [_json_keys(blobs)] if is_json else [pl.read_parquet(blob) for blob in blobs]
    chunk, origin, lengths, first_row = (
        np.array([each[:-1] for each in found], int).reshape(-1, 4).T
    )
    rows = pl.concat(parts, rechunk=True)
    return rows.with_columns(
        row=rows["row"] + first_row.repeat(lengths),
        origin=origin.astype(np.int8).repeat(lengths),
        chunk=chunk.repeat(lengths),
        place=(np.arange(len(rows)) - (lengths.cumsum() - lengths).repeat(lengths)).astype(
            np.int32
        ),
    )


def _json_keys(blobs: list[bytes]) -> pl.DataFrame:
    decoded = map(msgspec.json.decode, blobs)
    rows = [
        (*point, row, 0) for each in decoded for row, point in enumerate(zip(*each, strict=True))
    ]
    return frame(rows, ROWS)


def cells_of(blobs: Iterable[bytes]) -> list[Chunk]:
    """The rows of these chunks, end to end. Parquet is unpacked only as it is read."""
    chunks: list[Chunk] = []
    for is_parquet, group in groupby(blobs, lambda blob: blob.startswith(b"PAR1")):
        some = list(group)
        chunks += (
            map(Chunk, some) if is_parquet else json_table(b"\n".join(some).split(b"\n")).chunks
        )
    return chunks
