"""Decide whether a column's fractions start with a point or a comma."""

from collections.abc import Callable

import polars as pl

from models.cells.numbers import count_proofs, evident_mark, with_two_readings
from models.cells.table import Table
from models.reading.faults import bad_cell
from models.schema import Column

# This many cells in the other notation show a file saved elsewhere, rather than a slip.
_CONVINCING = 5
_ADVICE = "Set decimal to '.' or ',' to say which mark starts the fraction."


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
    heads = (table.chunks[0].column(name).head(200) for name in table.names)
    marks = {evident_mark(head) for head in heads if head.dtype == pl.String} - {None}
    return marks.pop() if len(marks) == 1 else None
