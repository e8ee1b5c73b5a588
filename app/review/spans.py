"""Names and time ranges in requests, read as the detector's uploads are."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from models.errors import BadInput, quoted
from models.settings import Text
from models.table.cells import column_of
from models.table.notation import read_instants
from models.table.reader import SOLE_SERIES
from models.table.schema import Column, with_role
from models.table.text import read_keys
from store.db.paging import Window
from store.detectors import Detector
from store.history import totals

Stamp = Annotated[Text | int | float, Field(examples=["2024-03-01T10:00:00Z"])]
Key = Text | int

_COMPARED = 100_000


def read_spans(detector: Detector, ends: Sequence[tuple[object, object]]) -> list[tuple[int, int]]:
    column = with_role(detector.columns, "timestamp") or Column("timestamp", "time")
    cells = column_of([end for pair in ends for end in pair])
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
    return read_keys(column_of(cells)).fill_null(SOLE_SERIES).to_list()


def known_series(connection: sa.Connection, detector: Detector, written: object) -> str | None:
    """The series of that name. None stands for all."""
    if written is None or not detector.settings.series_column:
        return None
    [name] = read_names([written])
    if totals.extents(connection, detector.id, [name])[0].points:
        return name
    names = {
        each.name.casefold(): each.name
        for each in totals.listing(connection, detector.id, Window(_COMPARED))[0]
    }
    nearest = get_close_matches(name.casefold(), names, n=1, cutoff=0)
    advice = f" The nearest is {quoted(names[nearest[0]])}." if nearest else ""
    raise BadInput(f"The detector has no series {quoted(name)}.{advice}")
