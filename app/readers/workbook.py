"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import polars as pl
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from app.readers.layout import ROWS_TO_LOOK_AT, find_header, refuse_totals_row, without_blank_rows
from app.readers.source import Source, column_names
from models.errors import BadInput, Notice, TooLarge, listed, quoted
from models.limits import MAX_WORKBOOK_CELLS
from models.table.cells import Table, chunks_of, column_of

_FILLED_CELL = re.compile(rb"""c r=["']([A-Z]+)(\d+)["'][^>/]*>""")
_CELLS_PER_CHUNK = 500_000


def read(source: Source) -> Table:
    try:
        _check_size(source)
        source.file.seek(0)
        rows, notices = _sheet(CalamineWorkbook.from_filelike(source.file), source.sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise BadInput(f"The body cannot be read as an xlsx workbook: {error}.") from error
    head = list(islice(rows, ROWS_TO_LOOK_AT))
    texts = [[_text(cell) for cell in row] for row in head]
    index, skipped = find_header(texts)
    parts = _parts(column_names(texts[index]), chain(head[index + 1 :], rows))
    notices += skipped
    table = Table(chunks_of(without_blank_rows(parts, notices)), separator="cell", notices=notices)
    refuse_totals_row(table)
    return table


def _check_size(source: Source) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could take all memory."""
    with zipfile.ZipFile(source.file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > source.max_bytes:
            raise TooLarge(
                f"The workbook unpacks to over {source.max_bytes >> 20:,} MiB. Save it as CSV."
            )
        for name in (name for name in archive.namelist() if "sheets/" in name):
            rows = columns = 0
            with archive.open(name) as sheet:
                while block := sheet.read(1 << 20) + sheet.readline(1 << 10):
                    if cells := _FILLED_CELL.findall(block):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                    if rows * columns > MAX_WORKBOOK_CELLS:
                        raise TooLarge(
                            f"A sheet spans over {MAX_WORKBOOK_CELLS:,} cells ({rows:,} rows by "
                            f"{columns:,} columns). Delete stray cells, or save it as CSV."
                        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[Iterator[list[Any]], list[Notice]]:
    if wanted and wanted not in book.sheet_names:
        raise BadInput(
            f"The workbook has no sheet {quoted(wanted)}, only {listed(book.sheet_names)}."
        )
    names = [wanted] if wanted else book.sheet_names
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    filled = [sheet for sheet in sheets if sheet.height and sheet.width]
    if not filled:
        raise BadInput("The table is empty.")
    # A sheet of notes may come before the data.
    sheet = next((each for each in filled if each.height > 1 and each.width > 1), filled[0])
    others = [each.name for each in filled if each is not sheet]
    detail = f"Read the sheet {quoted(sheet.name)}. Set sheet to read {listed(others)} instead."
    return sheet.iter_rows(), [Notice("other_sheets", detail)] if others else []


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _parts(names: list[str], rows: Iterator[list[Any]]) -> Iterator[pa.Table]:
    while part := list(islice(rows, max(1, _CELLS_PER_CHUNK // len(names)))):
        columns = zip(names, zip(*part, strict=True), strict=True)
        series = [
            column_of([None if cell == "" else cell for cell in cells]).alias(name)
            for name, cells in columns
        ]
        yield pl.DataFrame(series).to_arrow()
