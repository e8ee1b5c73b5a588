"""Decide whether a column's fractions start with a point or a comma."""

from collections.abc import Callable

import polars as pl

from models.cells.numbers import evident_mark, with_two_readings
from models.cells.table import Table
from models.reading.faults import bad_cell
from models.schema import Column


def decimal_mark(
    table: Table, column: Column, text: pl.Series, of_table: Callable[[], str | None]
) -> str | None:
    """None where no cell depends on it."""
    if mark := evident_mark(text) or table.notation.decimal:
        return mark
    if not len(doubtful := with_two_readings(text)):
        return None
    points_only = not text.gather(doubtful).str.contains(",", literal=True).any()
    if points_only and table.separator == ",":
        return "."
    if mark := of_table() or column.notation.decimal:
        return mark
    # Where a file was written for people, the point may be a thousands separator.
    if points_only and table.separator is None:
        return "."
    advice = "Set decimal to '.' or ',' to say which mark starts the fraction."
    raise bad_cell(column, text, doubtful[0], f"can be read as two numbers. {advice}")


def mark_of_table(table: Table) -> str | None:
    """The mark on which all columns that show one agree."""
    heads = (table.chunks[0].column(name).head(200) for name in table.names)
    marks = {evident_mark(head) for head in heads if head.dtype == pl.String} - {None}
    return marks.pop() if len(marks) == 1 else None
