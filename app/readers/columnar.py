"""Parquet and Arrow IPC. Their columns keep their types."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.readers.source import CHUNK_BYTES, Source, column_names, gathered
from models.errors import BadInput, TooLarge
from models.table.cells import Table, check_size, chunks_of, column_of
from models.table.times import to_micros

_ARROW_FILE_MAGIC = b"ARROW1"
# Numbers take more room unpacked than the same ones in a CSV at the limit.
_UNPACKED_FACTOR = 2
_CALENDAR = to_micros(datetime.min), to_micros(datetime.max)


def read_parquet(source: Source) -> Table:
    def batches() -> Iterable[pa.RecordBatch]:
        file = pq.ParquetFile(source.file)
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_unpacked(sum(group.total_byte_size for group in groups), source)
        return file.iter_batches(_rows_per_chunk(file.metadata.num_columns), use_threads=False)

    return _table(batches, "Parquet", source)


def read_arrow(source: Source) -> Table:
    def batches() -> Iterable[pa.RecordBatch]:
        content = source.file.read()
        if not content.startswith(_ARROW_FILE_MAGIC):
            return pa.ipc.open_stream(content)
        file = pa.ipc.open_file(content)
        return map(file.get_batch, range(file.num_record_batches))

    return _table(batches, "Arrow", source)


def _rows_per_chunk(columns: int) -> int:
    return max(1_000, CHUNK_BYTES // 8 // max(1, columns))


def _check_unpacked(size: int, source: Source) -> None:
    if size > (most := _UNPACKED_FACTOR * source.max_bytes):
        raise TooLarge(f"The table unpacks to over {most >> 20:,} MiB. Send it in parts.")


def _table(batches: Callable[[], Iterable[pa.RecordBatch]], kind: str, source: Source) -> Table:
    def parts() -> Iterator[pa.Table]:
        size = 0
        for table in gathered(batches()):
            table.validate(full=True)
            step = _rows_per_chunk(table.num_columns)
            for start in range(0, table.num_rows, step):
                part = table.slice(start, step)
                part = pa.table(
                    [_plain(cells) for cells in part.columns], column_names(part.column_names)
                )
                _check_unpacked(size := size + part.nbytes, source)
                yield part

    try:
        return Table(chunks_of(parts()))
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise BadInput(f"The body cannot be read as {kind}: {error}") from error


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """In one of the few types that `models` reads: number, boolean, text or time."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _plain(cells.cast(kind.value_type))
    if types.is_duration(kind):
        return (pl.Series(cells).dt.total_microseconds() / 1e6).to_arrow()
    if types.is_decimal(kind) or types.is_time(kind):
        return (
            cells.cast(pa.string())
            if types.is_time(kind) or not kind.scale
            else cells.cast(pa.float64())
        )
    if types.is_timestamp(kind) or types.is_date(kind):
        times = cells.cast(pa.timestamp("us", getattr(kind, "tz", None) and "UTC"), safe=False)
        # Databases export "infinity" as a time that no calendar has.
        real = pl.Series(times.cast(pa.int64())).is_between(*_CALENDAR)
        return pc.if_else(real.to_arrow(), times, None)
    simple = (types.is_primitive, types.is_string, types.is_large_string, types.is_string_view)
    if any(is_kind(kind) for is_kind in simple) and not types.is_interval(kind):
        return cells.cast(pa.float32()) if types.is_float16(kind) else cells
    return column_of(cells.to_pylist()).to_arrow()
