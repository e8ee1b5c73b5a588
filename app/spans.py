"""Time ranges in requests, read as the detector's timestamps are."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from models.cells.records import column_of
from models.cells.text import read_keys
from models.errors import BadInput, quoted
from models.reading.instants import read_instants
from models.reading.reader import SOLE_SERIES
from models.schema import Column, with_role
from models.settings import Text
from store.detectors import Detector

Stamp = Annotated[Text | int | float, Field(examples=["2024-03-01T10:00:00Z"])]
Key = Text | int


def read_spans(detector: Detector, ends: Sequence[tuple[object, object]]) -> list[tuple[int, int]]:
    column = with_role(detector.columns, "timestamp") or Column("timestamp", "time")
    cells = column_of("", [end for pair in ends for end in pair])
    instants = read_instants(column, cells, detector.settings.notation)[0].to_list()
    if None in instants:
        raise BadInput(f"{quoted(cells[instants.index(None)])} is not a time. Use ISO 8601.")
    spans = list(zip(instants[::2], instants[1::2], strict=True))
    for (start, end), written in zip(spans, ends, strict=True):
        if start > end:
            raise BadInput(f"The range that starts at {quoted(written[0])} ends before it starts.")
    return spans


def read_names(cells: Sequence[object]) -> list[str]:
    """Record ids or series names, as uploads store them."""
    return read_keys(column_of("", cells)).fill_null(SOLE_SERIES).to_list()
