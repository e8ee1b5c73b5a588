"""CSV and TSV. Every cell is read as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from app.readers.layout import ROWS_TO_LOOK_AT, find_header, refuse_totals_row, without_blank_rows
from app.readers.source import Source, column_names, gathered
from models.errors import BadInput
from models.table.cells import Table, chunks_of

_HEAD_BYTES = 4 << 20
# The parser reads many blocks ahead, and a row must fit in one.
_BLOCK_BYTES = 2 << 20

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = ";"
_ONE_NUMBER = re.compile(r"\s*(-?[\d.]+(,\d+)?)?\s*")
_SAMPLE_CHARACTERS = 5_000


def read(source: Source) -> Table:
    with SpooledTemporaryFile(_HEAD_BYTES) as file:
        has_quotes = False
        for text in source.text():
            file.write(text.encode())
            has_quotes |= '"' in text
        file.seek(0)
        head = io.StringIO(file.read(_HEAD_BYTES).decode(errors="ignore"), newline="")
        lines = list(islice(head, ROWS_TO_LOOK_AT))
        separator = _find_separator(lines)
        rows, line_ends = _first_rows(lines, separator)
        index, notices = find_header(rows)
        # A separator at the end of each data row, but not of the header, adds an unnamed column.
        widths = Counter(len(row) for row in rows[index + 1 :] if any(row)).most_common(1)
        spare = widths[0][0] - len(rows[index]) if widths else 0
        unnamed = spare if all(not any(row[len(rows[index]) :]) for row in rows[index:]) else 0
        names = column_names(rows[index] + [""] * unnamed)
        file.seek(len("".join(lines[: line_ends[index]]).encode()))
        parts = _parts(file, names, separator)
        if has_quotes:
            parts = _without_open_quotes(parts, separator)
        if any(f'{separator} "' in line for line in lines):
            parts = map(_unpadded, parts)
        chunks = chunks_of(without_blank_rows(parts, notices))
    table = Table(chunks, separator=separator, notices=notices)
    refuse_totals_row(table)
    return table


def _parts(file: IO[bytes], names: list[str], separator: str) -> Iterator[pa.Table]:
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
        if not row.text.strip(f"{separator} \t\r\n\x1a"):
            return "skip"
        ragged.append(row)
        return "error"

    start, end = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(start)
    part = pa.table(dict.fromkeys(names, pa.array([], pa.string())))
    if start == end:
        yield part
        return
    try:
        batches = arrow_csv.open_csv(
            file,
            arrow_csv.ReadOptions(
                column_names=names, block_size=min(_BLOCK_BYTES, end), use_threads=False
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged_row
            ),
            arrow_csv.ConvertOptions(
                column_types=part.schema, null_values=[""], strings_can_be_null=True
            ),
        )
        for part in gathered(batches):
            yield part
    except pa.ArrowInvalid as error:
        if not ragged:
            raise BadInput(f"The CSV cannot be read: {error}. Is a quote left open?") from error
        row = ragged[0]
        raise BadInput(
            f"Row {row.number} has {row.actual_columns} cells, but the header has {len(names)}. "
            f"Put quotes around cells that hold {separator!r}, and fill or remove short rows."
        ) from error
    if part.num_rows and (part[-1][-1].as_py() or "").endswith(("\n", "\r")):
        file.seek(max(0, end - 8))
        if not file.read().rstrip().endswith(b'"'):
            raise BadInput(f"A quote in column {names[-1]!r} is never closed.")


def _without_open_quotes(parts: Iterator[pa.Table], separator: str) -> Iterator[pa.Table]:
    """From one stray quote to the next, whole rows end up inside a cell."""
    start = 0
    for part in parts:
        for cells in pl.DataFrame(part):
            breaks = cells.str.count_matches("\n", literal=True)
            if not breaks.sum():
                continue
            separators = cells.str.count_matches(separator, literal=True)
            swallowing = (separators >= 3) & (separators == breaks * (part.num_columns - 1))
            if len(rows := swallowing.arg_true()):
                raise BadInput(
                    f"Row {start + rows[0] + 1}, column {cells.name!r}: a quote is never closed."
                )
        start += part.num_rows
        yield part


def _unpadded(part: pa.Table) -> pa.Table:
    """After a space, the parser takes a quote for part of the cell."""
    columns = [pc.replace_substring_regex(column, r'^ +"(.*)"$', r"\1") for column in part.columns]
    return pa.table(columns, schema=part.schema)


def _find_separator(lines: list[str]) -> str:
    first, *rest = lines or [""]
    if "\0" in first:
        raise BadInput("The body is not text. If it is UTF-16, name it: ?charset=utf-16le.")
    if stated := re.fullmatch(r"sep=([,;\t|])\s*", first):
        return stated[1]
    # To CleverCSV, one column of numbers with decimal commas looks like two columns.
    if "," not in first and all(map(_ONE_NUMBER.fullmatch, rest)) and rest:
        return _NO_SEPARATOR
    sample = "".join(lines[: max(3, _SAMPLE_CHARACTERS // len(max(lines, key=len, default=" ")))])
    dialect = Detector().detect(sample.replace("\0", ""), delimiters=list(_SEPARATORS))
    return (dialect and dialect.delimiter) or _NO_SEPARATOR


def _first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """With the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        numbered = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise BadInput(f"Line {reader.line_num} cannot be read: {error}.") from error
    if lines and lines[0].startswith("sep="):
        numbered[0] = [], 1
    return [row for row, _ in numbered], [line for _, line in numbered]
