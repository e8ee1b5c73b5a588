"""Check a table against a detector, and let it settle the detector's schema."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.ingest.row_keys import read_row_keys
from models.arrays import UNLABELED, Labels
from models.errors import BadInput, listed
from models.table.cells import Table
from models.table.column_types import extend_schema, settle_notation
from models.table.quality import Quality, assess
from models.table.reader import Reader
from store import detectors
from store.db.connection import Database
from store.detectors import Detector


@dataclass(frozen=True)
class Checked:
    """A table that fits the detector; and the detector, with what the table settled."""

    detector: Detector
    reader: Reader
    keys: pl.DataFrame | None
    quality: Quality
    labels: Labels


def check_table(detector: Detector, table: Table, *, strict: bool = True) -> Checked:
    if not table.height:
        raise BadInput("The table has no rows.")
    table = replace(table, notation=table.notation.otherwise(detector.settings.notation))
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
    return Checked(settled, reader, keys, quality, np.full(table.height, UNLABELED, np.int8))


def write_checked[Result](
    database: Database,
    name: str,
    check: Callable[[Detector], Checked],
    write: Callable[[sa.Connection, Checked], Result],
) -> Result:
    """Check outside the transaction, which takes long; and again if the schema moved meanwhile."""
    while True:
        with database.read() as connection:
            before = detectors.get(connection, name)
        checked = check(before)
        with database.write() as connection:
            current, after = detectors.get(connection, name, lock=True), checked.detector
            if (current.id, current.settings, current.inferred) == (
                before.id,
                before.settings,
                before.inferred,
            ):
                detectors.update(
                    connection,
                    after.id,
                    inferred=after.inferred,
                    settings=after.settings.model_dump(),
                )
                return write(connection, checked)
