"""Between rows of Python values, as JSON and workbooks give them, and columns of cells."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import msgspec
import polars as pl

from models.cells.table import Chunk, Table
from models.cells.text import clean_name, unmistakable_text
from models.errors import TooLarge
from models.limits import MAX_CELLS, MAX_COLUMNS

Record = dict[str, Any]
_NO_VALUE = type(None)
_EXACT_IN_A_FLOAT = 2**53


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"The table has {columns:,} columns; {MAX_COLUMNS:,} is the most.")
    if rows * columns > MAX_CELLS:
        raise TooLarge(f"The table has over {MAX_CELLS:,} cells. Send it in parts.")


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Typed where all values share a type, and text where they do not."""
    types = set(map(type, values)) - {_NO_VALUE}
    if types <= {str} or types in ({bool}, {datetime}):
        return pl.Series(name, values)
    if types <= {int, float}:
        numbers = pl.Series(name, values, dtype=pl.Float64, strict=False)
        lost = numbers.null_count() > values.count(None)
        if not lost and (int not in types or numbers.abs().lt(_EXACT_IN_A_FLOAT).all()):
            return numbers if float in types else numbers.cast(pl.Int64)
    text = pl.Series(name, [_as_text(name, value) for value in values], dtype=pl.String)
    if float not in types:
        return text
    floats = pl.Series(
        [value if type(value) is float else None for value in values], dtype=pl.Float64
    )
    return unmistakable_text(floats).fill_null(text).alias(name)


def _as_text(name: str, value: Any) -> str | None:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, date):
        return value.isoformat()
    return None if value is None else str(value)


def frame_of(records: list[Record]) -> tuple[pl.DataFrame, dict[str, int]]:
    """The records as columns; and for each key that some leave out, the first such row."""
    keys = dict.fromkeys(key for record in records for key in record)
    if any(key != clean_name(key) for key in keys):
        return frame_of([{clean_name(k): value for k, value in each.items()} for each in records])
    check_size(len(records), len(keys))
    ragged = any(len(record) < len(keys) for record in records)
    absent = {
        key: row
        for key in (keys if ragged else ())
        if (row := next((row for row, each in enumerate(records, 1) if key not in each), 0))
    }
    columns = {key: column_of(key, [record.get(key) for record in records]) for key in keys}
    return pl.DataFrame(columns or None, height=len(records)), absent


def stored_table(records: Sequence[str], batch: int = 50_000) -> Table:
    """A table of records that were kept as JSON text."""
    parts = (records[start : start + batch] for start in range(0, max(1, len(records)), batch))
    decoded = (msgspec.json.decode(f"[{','.join(part)}]") for part in parts)
    return Table([Chunk(frame_of(part)[0]) for part in decoded])
