"""Check a table against a detector, and let it settle the detector's schema."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from models.errors import BadInput, listed, quoted
from models.history.layout import Layout
from models.settings import DetectorSettings
from models.table.cells import Table
from models.table.column_types import extend_schema, settle_notation
from models.table.quality import Quality, assess
from models.table.reader import Reader
from models.table.schema import Column
from store import detectors
from store.db.connection import Database, Turn
from store.detectors import Detector

# A column counts as absent from an upload if it is empty in at least this many rows, and in all.
_FEWEST_BLANKS = 5


@dataclass(frozen=True)
class Checked:
    """A table that fits the detector; and the detector, with what the table settled."""

    detector: Detector
    reader: Reader
    keys: pl.DataFrame | None
    """None if its rows are numbered instead."""
    quality: Quality
    layout: Layout


def check_table(detector: Detector, table: Table, *, strict: bool = True) -> Checked:
    if not table.height:
        raise BadInput("The table has no rows.")
    own = table.notation
    table = replace(table, notation=own.otherwise(detector.settings.notation))
    extended = replace(detector, inferred=extend_schema(detector.inferred, table))
    reader = Reader(table, extended.columns, strict=strict)
    keys = read_row_keys(reader, extended)
    if not any(
        column.name in reader.names
        for column in extended.columns
        if column.role in ("feature", "ignored")
    ):
        raise BadInput(
            f"The table has only the columns {listed(table.names)}, and nothing to learn from. "
            "To label records that are stored already, use the labels route."
        )
    quality, row_hashes = assess(reader)
    reader.notices += [] if keys is None else detector.kind.check_keys(keys, row_hashes)
    reader.notices += detector.settings.unmatched(extended.columns)
    settled = replace(
        extended, inferred=settle_notation(extended.inferred, reader, detector.inferred)
    )
    return Checked(
        settled, reader, keys, quality, Layout.of(reader, own, blank_columns(quality, table.height))
    )


def blank_columns(quality: Quality, rows: int) -> list[str]:
    return [name for name, gaps in quality.gaps.items() if gaps == rows >= _FEWEST_BLANKS]


def read_row_keys(reader: Reader, detector: Detector) -> pl.DataFrame | None:
    detector.kind.require_key_columns(reader, detector.settings)
    return detector.kind.read_keys(reader)


def with_label_column(detector: Detector, table: Table, name: str | None) -> Detector:
    if not name:
        return detector
    require_label_column(table, name)
    return replace(detector, settings=detector.settings.with_label_column(name))


def require_label_column(table: Table, name: str) -> None:
    if not table.match([name]):
        raise BadInput(f"The table has no label column {quoted(name)}, only {listed(table.names)}.")


def store_checked[Result](
    database: Database,
    name: str,
    check: Callable[[Detector], tuple[Detector, Callable[[Turn], Result]]],
) -> Result:
    """`check` gives the detector as a table leaves it, and a function that stores the table.

    Checking takes long, so it comes before the turn; and again if the schema moved meanwhile.
    """
    while True:
        with database.read() as connection:
            before = detectors.get(connection, name)
        after, store = check(before)
        with database.turn(before.id, lengthy=True) as turn:
            if _schema(detectors.get(turn.connection, before.id)) == _schema(before):
                stored = store(turn)
                if _schema(after) != _schema(before):
                    detectors.update(
                        turn.write(),
                        after.id,
                        inferred=after.inferred,
                        settings=after.settings.model_dump(),
                    )
                return stored


def _schema(detector: Detector) -> tuple[DetectorSettings, list[Column]]:
    return detector.settings, detector.inferred
