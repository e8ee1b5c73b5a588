"""Find the table in a sheet or a text file that was laid out for people."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa

from models.errors import BadInput, Notice, quoted
from models.table.cells import Table
from models.table.numbers import read_numbers
from models.table.text import NO_READING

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
    # Rows that are mostly blank must not let a title pass for the header.
    usual = max(usual, min(2, len(filled[-1][1]), max(_width(row) for _, row in filled)))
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
    last_unnamed = len(row) >= usual_width == named + 1 > 2
    spans = _width(row) >= usual_width and named > len(cells) / 2
    return (spans or last_unnamed) and not row[0].endswith(":")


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


def without_blank_rows(parts: Iterable[pa.Table], notices: list[Notice]) -> Iterator[pa.Table]:
    """Blank rows above further data are reported, since skipping them renumbers the rest."""
    blank, start, last_filled = [], 0, 0
    for part in parts:
        filled = np.ones(part.num_rows, bool)
        if all(column.null_count for column in part.columns):
            filled = np.logical_or.reduce([column.is_valid().to_numpy() for column in part.columns])
        blank.append(start + np.flatnonzero(~filled))
        last_filled = int((start + np.flatnonzero(filled)).max(initial=last_filled))
        start += part.num_rows
        yield part if filled.all() else part.filter(filled)
    if blank and len(inner := (rows := np.concatenate(blank))[rows < last_filled]):
        detail = f"{len(inner):,} rows have no value at all and are skipped; later rows move up."
        notices.append(Notice("blank_rows", detail, int(inner[0]) + 1))


def refuse_totals_row(table: Table) -> None:
    """A row called "Total", at the top or near the end, may also be a record."""
    if table.height < 3:
        return
    rows = sorted({0, *range(table.height - 3, table.height)})
    ends = table.take(rows).chunks[0].frame.iter_rows(named=True)
    for row, cells in zip(rows, ends, strict=True):
        for name, cell in cells.items():
            if (
                isinstance(cell, str)
                and _TOTAL.fullmatch(cell.strip())
                and _is_totals(table, name, row)
            ):
                raise BadInput(f"Row {row + 1} is a row of totals ({quoted(cell)}). Remove it.")


def _is_totals(table: Table, title_column: str, row: int) -> bool:
    if table.column(title_column).cast(pl.String).str.contains(r"^\d").sum() > table.height / 2:
        return True
    columns = (read_numbers(table.column(name), mark) for name in table.names for mark in ".,")
    return any(each[row] and abs(each.sum() / each[row] - 2) < 1e-3 for each in columns)
