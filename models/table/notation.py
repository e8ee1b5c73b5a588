"""Decide how a column writes its numbers and its times.

What the cells prove comes first, then what the request says, then what earlier uploads settled.
A cell that still has two readings is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from models.errors import BadInput, quoted
from models.table import dates, times
from models.table.cells import Table
from models.table.numbers import count_proofs, evident_mark, with_two_readings
from models.table.schema import Column, Notation

# This many cells in the other notation show a file saved elsewhere, rather than a slip.
_CONVINCING = 5
_ADVICE = "Set decimal to '.' or ',' to say which mark starts the fraction."

EPOCH_NUMBERS, SPREADSHEET_DAYS = "epoch", "excel"
_NUMBERS_LIKE_DATES = {
    SPREADSHEET_DAYS: (20_000, 80_000),
    "%Y%m%d": (19_000_101, 21_001_231),
    "%Y%m%d%H%M": (19_000_101e4, 21_001_231e4),
    "%Y%m%d%H%M%S": (19_000_101e6, 21_001_231e6),
}


def bad_cell(column: Column, cells: pl.Series, row: int, fault: str) -> BadInput:
    """An error that names the row, the column and the value."""
    value = "" if cells[row] is None else f"{quoted(cells[row])} "
    return BadInput(f"Row {row + 1}, column {quoted(column.name)}: {value}{fault}")


def decimal_mark(
    table: Table,
    column: Column,
    text: pl.Series,
    of_table: Callable[[], str | None],
    *,
    strict: bool,
) -> str | None:
    """None where no cell depends on it."""
    evident, given = evident_mark(text), table.notation.decimal
    known = given or column.notation.decimal
    if evident and (known in (None, evident) or not strict):
        return evident
    if not len(doubtful := with_two_readings(text)):
        return evident or given
    if evident:
        if not given and count_proofs(text, evident) >= min(_CONVINCING, len(doubtful) + 1):
            return evident
        fault = (
            f"can be read as two numbers: decimal is {known!r}, but other cells use {evident!r}."
        )
        raise bad_cell(column, text, doubtful[0], f"{fault} {_ADVICE}")
    points_only = not text.gather(doubtful).str.contains(",", literal=True).any()
    if given or (points_only and table.separator == ","):
        return given or "."
    if mark := of_table() or known:
        return mark
    # Where a file was written for people, the point may be a thousands separator.
    if points_only and table.separator is None:
        return "."
    raise bad_cell(column, text, doubtful[0], f"can be read as two numbers. {_ADVICE}")


def mark_of_table(table: Table) -> str | None:
    """The mark on which all columns that show one agree."""
    heads = (table.chunks[0].column(name).head(200).alias("") for name in table.names)
    marks = {evident_mark(head) for head in heads if head.dtype == pl.String} - {None}
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class _Written:
    wall: pl.Series
    offset: pl.Series | int | None
    """From UTC; null where the cell names no zone."""
    date_format: str | None = None


def read_instants(
    column: Column,
    cells: pl.Series,
    given: Notation,
    series: pl.Series | None = None,
    *,
    second_pass: bool = False,
) -> tuple[pl.Series, Notation]:
    """Microseconds, null where a cell is no time; and the notation found."""
    written = _as_written(column, cells, given.date_format)
    wall = written.wall.set(~written.wall.is_between(times.EARLIEST, times.LATEST), None)
    timezone = given.timezone or column.notation.timezone
    instants = wall
    if timezone:
        passes = pl.Series([second_pass]) if series is None else times.seen_before(wall, series)
        instants = times.in_zone(wall, timezone, passes)
    if written.offset is not None:
        instants = (wall - written.offset).fill_null(instants)
    return instants, Notation(date_format=written.date_format, timezone=timezone)


def _as_written(column: Column, cells: pl.Series, given: str | None) -> _Written:
    if cells.dtype in (pl.Datetime, pl.Date):
        return _Written(cells.dt.epoch("us"), 0 if getattr(cells.dtype, "time_zone", 0) else None)
    text = cells.cast(pl.String).str.strip_chars()
    known = given or column.notation.date_format or ""
    if "%" in known:
        whole = _in_format(text, known)
        if whole.null_count() == text.null_count():
            return _Written(whole, 0 if "z" in known else None, known)
    numbers = text.cast(pl.Float64, strict=False)
    if 0 < numbers.count() == text.count():
        return _from_numbers(column, cells, numbers, known)
    parts = times.split_times(text)
    order = _date_order(column, cells, parts["date"], given)
    wall = times.wall_clock(parts, order)
    if not numbers.count():
        return _Written(wall, parts["offset"], order)
    is_epoch = numbers.ge(1e8).fill_null(False)
    return _Written(
        _epoch(numbers).zip_with(is_epoch, wall), parts["offset"].set(is_epoch, 0), order
    )


def _in_format(text: pl.Series, date_format: str) -> pl.Series:
    try:
        return text.str.to_datetime(date_format, strict=False).dt.epoch("us")
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"date_format {quoted(date_format)} is not a strftime pattern.") from error


def _from_numbers(column: Column, cells: pl.Series, numbers: pl.Series, known: str) -> _Written:
    if known == SPREADSHEET_DAYS and numbers.lt(1e6).all():
        return _Written(times.from_spreadsheet(numbers), None, known)
    # A column of times in seconds from zero passes through these ranges, so it is settled once.
    for date_format, bounds in _NUMBERS_LIKE_DATES.items():
        if known != EPOCH_NUMBERS and numbers.is_between(*bounds).all():
            advice = f"Set date_format to '{date_format}' or '{EPOCH_NUMBERS}'."
            row = numbers.is_not_null().arg_true()[0]
            raise bad_cell(column, cells, row, f"may be a date or an epoch number. {advice}")
    return _Written(_epoch(numbers), 0, EPOCH_NUMBERS)


def _epoch(numbers: pl.Series) -> pl.Series:
    return pl.Series(times.from_epoch(numbers.to_numpy())).cast(pl.Int64, strict=False)


def _date_order(column: Column, cells: pl.Series, days: pl.Series, given: str | None) -> str | None:
    written = days.unique(maintain_order=True).drop_nulls().to_list()
    if "%" not in (given or column.notation.date_format or "") and dates.may_start_with_year(
        written
    ):
        advice = "Set date_format, such as '%y-%m-%d' or '%d-%m-%y'."
        raise bad_cell(
            column,
            cells,
            days.is_not_null().arg_true()[0],
            f"may have the year first or last. {advice}",
        )
    for order in (given, dates.evident_order(written), column.notation.date_format):
        if order and "%" in order:
            return order
    if doubtful := dates.with_two_readings(written):
        advice = f"Set date_format to '{dates.DAY_FIRST}' or '{dates.MONTH_FIRST}'."
        row = (days == doubtful[0]).arg_true()[0]
        raise bad_cell(column, cells, row, f"can be read as two dates. {advice}")
    return None
