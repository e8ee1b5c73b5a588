"""A table of cells as received, held in compressed chunks and read one column at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from models.arrays import Indices
from models.errors import Notice, TooLarge
from models.limits import MAX_CELLS, MAX_COLUMNS
from models.table.schema import Notation
from models.table.text import fold_name, unmistakable_text

# A chunk with less than this in each column is unpacked whole, which suits thousands of columns.
_SMALL_COLUMN_BYTES = 2_048
# Up to here a table stays unpacked, which spares a request for scores the packing.
_UNPACKED_BYTES = 48 << 20

Record = dict[str, Any]
_NO_VALUE = type(None)
_EXACT_IN_A_FLOAT = 2**53


class Chunk:
    """Some rows of a table, as a frame or as the Parquet bytes that the database holds."""

    def __init__(self, rows: pl.DataFrame | bytes) -> None:
        self._rows = rows
        self._file = None if isinstance(rows, pl.DataFrame) else pq.ParquetFile(pa.py_buffer(rows))

    @classmethod
    def packed(cls, rows: pa.Table) -> Chunk:
        sink = pa.BufferOutputStream()
        pq.write_table(
            rows,
            sink,
            compression="zstd",
            compression_level=1,
            use_dictionary=False,
            write_statistics=False,
        )
        return cls(sink.getvalue().to_pybytes())

    @property
    def parquet(self) -> bytes:
        rows = self._rows
        return rows if isinstance(rows, bytes) else Chunk.packed(rows.to_arrow()).parquet

    @cached_property
    def positions(self) -> dict[str, int]:
        names = self._file.schema_arrow.names if self._file else self.frame.columns
        return {name: position for position, name in enumerate(names)}

    @cached_property
    def height(self) -> int:
        return self._file.metadata.num_rows if self._file else self.frame.height

    @cached_property
    def frame(self) -> pl.DataFrame:
        return self.unpacked()

    def unpacked(self, names: list[str] | None = None) -> pl.DataFrame:
        """All columns; or those of `names` that it has, and any one if it has none of them."""
        if names is not None:
            names = [name for name in names if name in self.positions] or [*self.positions][:1]
        if isinstance(self._rows, pl.DataFrame):
            return self._rows if names is None else self._rows[names]
        assert self._file
        places = None if names is None else [self.positions[name] for name in names]
        rows = self._file.reader.read_all(places, use_threads=False)
        # Left to itself, polars makes up a name for a column whose name is empty.
        return pl.DataFrame(dict(zip(rows.column_names, pl.DataFrame(rows), strict=True)))

    def column(self, name: str) -> pl.Series:
        if name not in self.positions:
            return pl.repeat(None, self.height, eager=True).alias(name)
        if self._file is None or len(self._rows) < _SMALL_COLUMN_BYTES * len(self.positions):
            return self.frame.get_column(name)
        return pl.Series(self._file.reader.read_column(self.positions[name])).alias(name)


@dataclass
class Table:
    chunks: list[Chunk]
    notation: Notation = field(default_factory=Notation)
    """What the request says of how numbers and times are written."""
    separator: str | None = None
    """Of a text file; "cell" for a workbook; None for the formats that programs write."""
    absent: dict[str, int] = field(default_factory=dict)
    """For JSON, the first row that leaves each key out."""
    notices: list[Notice] = field(default_factory=list)
    settled: dict[str, Notation] = field(default_factory=dict)
    """For stored rows: how each column was found to be written, when all of it was there to see."""

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for chunk in self.chunks for name in chunk.positions))

    @cached_property
    def height(self) -> int:
        return sum(chunk.height for chunk in self.chunks)

    def column(self, name: str) -> pl.Series:
        """Without its name, which polars would read as a pattern if it looked like one."""
        parts = [chunk.column(name).alias("") for chunk in self.chunks]
        if len(parts) <= 1:
            return parts[0] if parts else pl.Series()
        types = {part.dtype for part in parts} - {pl.Null}
        if len(types) > 1 and not all(map(_fits_a_float, parts)):
            parts = [unmistakable_text(part) for part in parts]
        return pl.concat([part.to_frame() for part in parts], how="vertical_relaxed").to_series()

    def joined(self) -> pl.DataFrame:
        """All of it, unpacked."""
        frames = [chunk.unpacked() for chunk in self.chunks]
        if all(frame.schema == frames[0].schema for frame in frames):
            return pl.concat(frames, rechunk=True)
        unpacked = Table([Chunk(frame) for frame in frames])
        return pl.DataFrame({name: unpacked.column(name) for name in self.names})

    def take(self, rows: Sequence[int] | Indices, names: list[str] | None = None) -> Table:
        """These rows, in this order. Only their chunks are unpacked, and of those only `names`."""
        wanted = np.asarray(rows, dtype=int)
        starts = np.cumsum([0, *(chunk.height for chunk in self.chunks)])
        owners = np.searchsorted(starts, wanted, side="right") - 1
        order = np.argsort(owners, kind="stable")
        used, firsts = np.unique(owners[order], return_index=True)
        parts = [
            Chunk(self.chunks[owner].unpacked(names)[places - starts[owner]])
            for owner, places in zip(used, np.split(wanted[order], firsts[1:]), strict=False)
        ]
        if len(parts) > 1:
            parts = [Chunk(Table(parts).joined()[np.argsort(order)])]
        return replace(self, chunks=parts or [Chunk(pl.DataFrame())], absent={}, notices=[])

    def match(self, wanted: list[str]) -> dict[str, str]:
        """This table's name for each wanted column that it has."""
        return match_names(wanted, self.names)


def _fits_a_float(cells: pl.Series) -> bool:
    """Whether the cells, as Float64, would read as they do now."""
    if cells.dtype.is_integer():
        return cells.cast(pl.Float64).abs().lt(_EXACT_IN_A_FLOAT).all()
    return cells.dtype in (pl.Float64, pl.Null)


def match_names(wanted: list[str], present: list[str]) -> dict[str, str]:
    """Exact names first, since `b` and `B` may be two columns; then ignoring case and spaces."""
    exact = set(wanted) & set(present)
    loose = {fold_name(name): name for name in reversed(present) if name not in exact}
    matches = {name: name if name in exact else loose.pop(fold_name(name), None) for name in wanted}
    return {name: match for name, match in matches.items() if match is not None}


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"The table has {columns:,} columns; {MAX_COLUMNS:,} is the most.")
    if rows * columns > MAX_CELLS:
        raise TooLarge(f"The table has over {MAX_CELLS:,} cells. Send it in parts.")


def column_of(values: Sequence[Any]) -> pl.Series:
    """Typed where all values share a type, and text where they do not."""
    types = set(map(type, values)) - {_NO_VALUE}
    if types <= {str} or types in ({bool}, {datetime}):
        return pl.Series(values)
    if types <= {int, float}:
        numbers = pl.Series(values=values, dtype=pl.Float64, strict=False)
        lost = numbers.null_count() > values.count(None)
        if not lost and (int not in types or numbers.abs().lt(_EXACT_IN_A_FLOAT).all()):
            return numbers if float in types else numbers.cast(pl.Int64)
    text = pl.Series([_as_text(value) for value in values], dtype=pl.String)
    if float not in types:
        return text
    floats = pl.Series(
        [value if type(value) is float else None for value in values], dtype=pl.Float64
    )
    return unmistakable_text(floats).fill_null(text)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, date):
        return value.isoformat()
    return None if value is None else str(value)


def chunks_of(parts: Iterable[pa.Table | pl.DataFrame]) -> list[Chunk]:
    chunks, rows, size = [], 0, 0.0
    for part in parts:
        frame = pl.DataFrame(part)
        rows, size = rows + frame.height, size + frame.estimated_size()
        check_size(rows, frame.width)
        chunks.append(Chunk(frame if size < _UNPACKED_BYTES else Chunk(frame).parquet))
    return chunks
