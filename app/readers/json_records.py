"""JSON and JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from app.readers.source import CHUNK_BYTES, Source, chunks_of
from models.errors import BadInput
from models.limits import MAX_NESTING
from models.table.cells import Chunk, Table, frame_of

_SHAPE = 'Send {"records": [{...}]}, or an array of objects.'
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class _Wrapped(msgspec.Struct):
    records: list[msgspec.Raw]


def read_json(source: Source) -> Table:
    text = "".join(source.text()).encode()
    _check_nesting(text, envelope=3 if text.lstrip().startswith(b"{") else 2)
    body = _decode(text, _Wrapped | list[msgspec.Raw], "The body")
    return _table(body.records if isinstance(body, _Wrapped) else body)


def read_lines(source: Source) -> Table:
    text = "".join(source.text()).encode()
    _check_nesting(text, envelope=1)
    return _table([line for line in text.splitlines() if line.strip()])


def _check_nesting(text: bytes, envelope: int) -> None:
    """Counts the brackets outside strings. `envelope` of them stand around every cell."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(text.translate(None, _NO_STRUCTURE).replace(b'""', b""), np.uint8)
    brackets = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    # A step is 1 at most, so the count passes the limit before it can overflow.
    if _DEPTH_STEP[brackets].cumsum(dtype=np.int8).max(initial=0) > envelope + MAX_NESTING:
        raise BadInput(f"A value is nested over {MAX_NESTING} levels deep.")


def _decode(text: Any, shape: Any, what: str) -> Any:
    try:
        return msgspec.json.decode(text, type=shape)
    except ValueError as error:
        advice = _SHAPE
        if re.search(rb"[:,\[]\s*-?(NaN|Infinity)", text):
            advice = "JSON has no NaN or Infinity; send null for a missing value."
        raise BadInput(f"{what} cannot be read: {error}. {advice}") from error


def _table(records: list[Any]) -> Table:
    """Decoded a slice at a time: Python's objects take ten times the room of their JSON."""
    absent: dict[str, int] = {}
    starts: list[int] = []

    def parts() -> Iterator[pa.Table]:
        step = max(1, CHUNK_BYTES // 4 // max(50, len(records[0])))
        for start in range(0, len(records), step):
            numbered = enumerate(records[start : start + step], start + 1)
            decoded = [_decode(each, dict[str, Any], f"Row {row}") for row, each in numbered]
            frame, lacking = frame_of(decoded)
            if not frame.width:
                raise BadInput(f"Row {start + 1} has no columns. {_SHAPE}")
            for key, row in lacking.items():
                absent.setdefault(key, start + row)
            starts.append(start)
            yield frame.to_arrow()

    chunks: list[Chunk] = chunks_of(parts()) if records else []
    table = Table(chunks, absent=absent)
    for start, chunk in zip(starts, chunks, strict=True):
        for name in set(table.names) - set(chunk.positions):
            absent[name] = min(absent.get(name, start + 1), start + 1)
    return table
