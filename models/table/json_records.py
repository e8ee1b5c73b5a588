"""JSON records as a table of cells: of a request, or as they were kept."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from models.errors import BadInput
from models.limits import MAX_NESTING
from models.table.cells import Record, Table, check_size, chunks_of, column_of
from models.table.text import clean_name

_SHAPE = 'Send {"records": [{...}]}, or an array of objects.'
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
# Python's objects take ten times the room of their JSON, so this much is decoded at a time.
_SLICE_BYTES = 2 << 20


def body_decoder(record: Any) -> Callable[[bytes], list[Any]]:
    """Decodes an array of such records, bare or under "records"."""
    wrapper: Any = msgspec.defstruct("Body", [("records", list[record])])
    decode = msgspec.json.Decoder(wrapper | list[record]).decode
    return lambda body: found if type(found := decode(body)) is list else found.records


_split_body = body_decoder(msgspec.Raw)
_decode_record = msgspec.json.Decoder(Record).decode


def split_body(text: bytes) -> list[msgspec.Raw]:
    """Each record's JSON."""
    _check_nesting(text, envelope=3 if text.lstrip().startswith(b"{") else 2)
    return _decode(_split_body, text, "The body")


def split_lines(text: bytes) -> list[bytes]:
    _check_nesting(text, envelope=1)
    return [line for line in text.splitlines() if line.strip()]


def json_table(records: Sequence[Any]) -> Table:
    """From each record's JSON."""
    absent: dict[str, int] = {}
    step = max(1, _SLICE_BYTES // max(50, len(records[0]) if records else 0))
    starts = range(0, len(records), step)

    def parts() -> Iterator[pl.DataFrame]:
        for start in starts:
            numbered = enumerate(records[start : start + step], start + 1)
            frame, lacking = _frame_of(
                [_decode(_decode_record, each, f"Row {row}") for row, each in numbered]
            )
            if not frame.width:
                raise BadInput(f"Row {start + 1} has no columns. {_SHAPE}")
            for key, row in lacking.items():
                absent.setdefault(key, start + row)
            yield frame

    table = Table(chunks_of(parts()), absent=absent)
    for start, chunk in zip(starts, table.chunks, strict=True):
        for name in set(table.names) - set(chunk.positions):
            absent[name] = min(absent.get(name, start + 1), start + 1)
    return table


def _frame_of(records: list[Record]) -> tuple[pl.DataFrame, dict[str, int]]:
    """The records as columns; and for each key that some leave out, the first such row."""
    keys = dict.fromkeys(key for record in records for key in record)
    if any(key != clean_name(key) for key in keys):
        return _frame_of([{clean_name(k): value for k, value in each.items()} for each in records])
    check_size(len(records), len(keys))
    ragged = any(len(record) < len(keys) for record in records)
    absent = {
        key: row
        for key in (keys if ragged else ())
        if (row := next((row for row, each in enumerate(records, 1) if key not in each), 0))
    }
    columns = {key: column_of([record.get(key) for record in records]) for key in keys}
    return pl.DataFrame(columns or None, height=len(records)), absent


def _check_nesting(text: bytes, envelope: int) -> None:
    """Counts the brackets outside strings. `envelope` of them stand around every cell."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(text.translate(None, _NO_STRUCTURE).replace(b'""', b""), np.uint8)
    brackets = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    # A step is 1 at most, so the count passes the limit before it can overflow.
    if _DEPTH_STEP[brackets].cumsum(dtype=np.int8).max(initial=0) > envelope + MAX_NESTING:
        raise BadInput(f"A value is nested over {MAX_NESTING} levels deep.")


def _decode(decode: Callable[[Any], Any], text: Any, what: str) -> Any:
    try:
        return decode(text)
    except ValueError as error:
        advice = _SHAPE
        if re.search(rb"[:,\[]\s*-?(NaN|Infinity)", text):
            advice = "JSON has no NaN or Infinity; send null for a missing value."
        raise BadInput(f"{what} cannot be read: {error}. {advice}") from error
