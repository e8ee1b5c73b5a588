"""Read a table's columns by their types, for upload, training and scoring alike."""

import math
from functools import cache, partial

import polars as pl

from models.errors import Notice, quoted
from models.limits import MAX_KEY_LENGTH
from models.table.cells import Table
from models.table.notation import bad_cell, decimal_mark, mark_of_table, read_instants
from models.table.numbers import TRUTHS, YES_AND_NO, read_numbers
from models.table.schema import Column, Notation, with_role
from models.table.text import GAPS, NO_READING, read_categories, read_keys, read_words

# The name of the only series of a detector that has no series column.
SOLE_SERIES = ""
_UNSETTLED = Notation()


class Reader:
    """Reads one table, and collects the warnings and the notation that it finds.

    `strict` refuses a column that is mostly unreadable; stored rows are read without it.
    """

    def __init__(self, table: Table, columns: list[Column], *, strict: bool = True) -> None:
        self.table = table
        self.columns = columns
        self.names = table.match([column.name for column in columns])
        self.notices = list(table.notices)
        self.notations: dict[str, Notation] = {}
        self._strict = strict
        self._mark_of_table = cache(partial(mark_of_table, table))

    def cells(self, column: Column) -> pl.Series:
        if column.name not in self.names:
            return pl.repeat(None, self.table.height, eager=True)
        return self.table.column(self.names[column.name])

    def read(self, column: Column, cells: pl.Series | None = None) -> pl.Series:
        """Float64 for numbers and booleans, microseconds for times, and otherwise words."""
        cells = self.cells(column) if cells is None else cells
        if column.type in ("number", "boolean"):
            return self._checked(column, cells, self._numbers(column, cells))
        if column.type == "time":
            return self._checked(column, cells, self._instants(column, cells))
        return read_categories(cells)

    def notation_of(self, column: Column) -> Notation:
        """How the column is written, as the whole table shows it."""
        if column.name not in self.notations:
            self.read(column)
        return self.notations[column.name]

    def keys(self, column: Column, *, blanks_allowed: bool = False) -> pl.Series:
        """An id or a series name for every row."""
        keys = read_keys(self.cells(column))
        if keys.has_nulls() and not blanks_allowed:
            row = keys.is_null().arg_true()[0]
            raise bad_cell(column, keys, row, f"the {column.role} is blank.")
        if len(long := (keys.str.len_chars() > MAX_KEY_LENGTH).arg_true()):
            raise bad_cell(column, keys, long[0], f"is over {MAX_KEY_LENGTH} characters long.")
        return keys

    def points(self) -> pl.DataFrame:
        """The `series` and the `time` of every row of a time series."""
        series_column = with_role(self.columns, "series")
        only_series = pl.repeat(SOLE_SERIES, self.table.height, eager=True)
        series = self.keys(series_column) if series_column else only_series
        column = next(column for column in self.columns if column.role == "timestamp")
        cells = self.cells(column)
        instants = self._instants(column, cells, series)
        if instants.has_nulls():
            row = instants.is_null().arg_true()[0]
            advice = "Use ISO 8601 or epoch numbers, or check date_format and timezone."
            fault = "the time is blank." if cells[row] is None else f"is not a time. {advice}"
            raise bad_cell(column, cells, row, fault)
        return pl.DataFrame({"series": series, "time": instants})

    def _settled(self, column: Column) -> Notation:
        return self.table.settled.get(self.names.get(column.name, ""), _UNSETTLED)

    def _numbers(self, column: Column, cells: pl.Series) -> pl.Series:
        mark = self._settled(column).decimal
        if cells.dtype == pl.String and not mark:
            mark = decimal_mark(self.table, column, cells, self._mark_of_table, strict=self._strict)
        self.notations[column.name] = Notation(decimal=mark)
        values = read_numbers(
            cells, mark or ".", YES_AND_NO if column.type == "boolean" else TRUTHS
        )
        if math.isfinite(values.sum()):
            return values
        return values.set(~values.is_finite(), None)

    def _instants(
        self, column: Column, cells: pl.Series, series: pl.Series | None = None
    ) -> pl.Series:
        instants, self.notations[column.name] = read_instants(
            column, cells, self._settled(column).otherwise(self.table.notation), series
        )
        return instants

    def _checked(self, column: Column, cells: pl.Series, values: pl.Series) -> pl.Series:
        """Report the cells that hold something, yet gave no value."""
        if values.null_count() == cells.null_count():
            return values
        rows = (values.is_null() & cells.is_not_null()).arg_true()
        words = read_words(cells.gather(rows)).fill_null("")
        unreadable = rows.filter(~words.is_in(NO_READING))
        if self._strict and len(unreadable) > len(cells) / 2:
            advice = "Correct the cells, or the column's type with column_types."
            raise bad_cell(column, cells, unreadable[0], f"is not a {column.type}. {advice}")
        if len(odd := rows.filter(~words.is_in([*GAPS, "na"]))):
            detail = (
                f"Column {quoted(column.name)}: {len(odd):,} of its cells, such as "
                f"{quoted(cells[odd[0]])}, are not a {column.type} and count as gaps."
            )
            self.notices.append(Notice("unreadable_cells", detail, odd[0] + 1))
        return values
