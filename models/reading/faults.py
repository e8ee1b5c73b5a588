import polars as pl

from models.errors import BadInput, quoted
from models.schema import Column


def bad_cell(column: Column, cells: pl.Series, row: int, fault: str) -> BadInput:
    """An error that names the row, the column and the value."""
    value = "" if cells[row] is None else f"{quoted(cells[row])} "
    return BadInput(f"Row {row + 1}, column {quoted(column.name)}: {value}{fault}")
