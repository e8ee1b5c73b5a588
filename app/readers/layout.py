"""Find the table in a sheet or a text file that was laid out for people."""

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import polars as pl

from models.cells.numbers import read_numbers
from models.cells.table import Table
from models.cells.text import NO_READING
from models.errors import BadInput, Notice, quoted

ROWS_TO_LOOK_AT = 60

_NUMBER = re.compile(r"[-+(]?\W?\d[\d.,\s]*([eE][-+]?\d+)?[-)%]?")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


def find_header(rows: list[list[str]]) -> tuple[int, list[Notice]]:
    """The position of the header among the first rows. What stands above it is a title."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [(index, row) for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise BadInput("The table is empty.")
    widths = Counter(_width(row) for _, row in filled[-1 - len(filled) // 2 :])
    usual = max(widths, key=lambda width: (widths[width], width))
    position = next((at for at, (_, row) in enumerate(filled) if _could_be_header(row, usual)), 0)
    index, header = filled[position]
    _refuse_data_as_header(header, index)
    _refuse_second_header([row for _, row in filled[position + 1 :]], index)
    skipped = Notice(
        "title_rows", f"The header is on line {index + 1}; the lines above are skipped."
    )
    return index, [skipped] if position else []


def _width(row: list[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell)


def _could_be_header(row: list[str], usual_width: int) -> bool:
    cells = row[next(at for at, cell in enumerate(row) if cell) : _width(row)]
    named = sum(map(bool, cells))
    return _width(row) >= usual_width and named > len(cells) / 2 and not row[0].endswith(":")


def _refuse_data_as_header(header: list[str], index: int) -> None:
    """Numbers may name columns, as years or wavelengths do, but then they rise."""
    numbers = [cell for cell in header if _NUMBER.fullmatch(cell)]
    if len(numbers) < sum(map(bool, header)) / 2:
        return
    with suppress(ValueError):
        values = [float(cell.replace(",", ".")) for cell in numbers]
        orderly = all(value.is_integer() for value in values) or len(values) > 8
        if orderly and all(left < right for left, right in pairwise(values)):
            return
    raise BadInput(
        f"Line {index + 1} should be the header, but holds numbers such as {quoted(numbers[0])}. "
        "Add a row of column names above the data."
    )


def _refuse_second_header(rows: list[list[str]], index: int) -> None:
    if len(rows) < 3:
        return
    columns = (column for column in zip(*rows[:12], strict=False))
    firsts = [first for first, *rest in columns if all(map(_NUMBER.fullmatch, rest))]
    words = [
        cell for cell in firsts if not _NUMBER.fullmatch(cell) and cell.lower() not in NO_READING
    ]
    if words and len(firsts) >= 2 and not any(map(_NUMBER.fullmatch, firsts)):
        raise BadInput(
            f"The row below the header on line {index + 1} holds text such as {quoted(words[0])} "
            "above numbers. Remove this row of units or second header."
        )


def refuse_totals_row(table: Table) -> None:
    """A last row called "Total" is a record only if nothing about it says otherwise."""
    if table.height < 3:
        return
    last = table.take([table.height - 1]).chunks[0].frame.row(0, named=True)
    titles = [
        name
        for name, cell in last.items()
        if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip())
    ]
    if not titles:
        return
    among_words = table.column(titles[0]).head(-1).cast(pl.String).str.contains(r"^\D").any()
    if not among_words or any(_ends_in_its_sum(table.column(name)) for name in table.names):
        raise BadInput(
            f"Row {table.height} is a row of totals ({quoted(last[titles[0]])}). Remove it."
        )


def _ends_in_its_sum(cells: pl.Series) -> bool:
    sums = (
        (numbers[-1], numbers.head(-1).sum())
        for numbers in (read_numbers(cells, mark) for mark in ".,")
    )
    return any(last and abs(last - total) < 1e-3 * abs(last) for last, total in sums)
