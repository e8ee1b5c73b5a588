"""Take an uploaded table in: check all of it, then store all of it or nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.row_keys import labels_for, numbered_keys, read_row_keys
from models.arrays import ANOMALY, UNLABELED, Labels
from models.cells.table import Table
from models.errors import BadInput, Conflict, listed, quoted, summarised
from models.labels import read_labels
from models.reading import Reader
from models.schema import with_role
from models.survey import Quality, check_keys, extend_schema, settle_notation, survey
from store import audit, detectors, labels, points, uploads
from store.database import Database
from store.detectors import Detector

Result = TypeVar("Result")


@dataclass(frozen=True)
class Upload:
    table: Table
    all_anomalies: bool
    author: str
    label_column: str | None = None
    zeros_are_normal: bool = False
    idempotency_key: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class Examined:
    """A table that fits the detector; and the detector, with what the table settled."""

    detector: Detector
    reader: Reader
    keys: pl.DataFrame | None
    quality: Quality


def examine(detector: Detector, table: Table) -> Examined:
    if not table.height:
        raise BadInput("The table has no rows.")
    table.notation = table.notation.otherwise(detector.settings.notation)
    extended = replace(detector, inferred=extend_schema(detector.inferred, table))
    reader = Reader(table, extended.columns)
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
    quality, row_hashes = survey(reader)
    reader.notices += check_keys(keys, row_hashes)
    settled = replace(
        extended, inferred=settle_notation(extended.inferred, reader, detector.inferred)
    )
    return Examined(settled, reader, keys, quality)


def write_examined(
    database: Database,
    name: str,
    check: Callable[[Detector], Examined],
    write: Callable[[sa.Connection, Examined], Result],
) -> Result:
    """Check outside the transaction, which takes long; and again if the schema moved meanwhile."""
    while True:
        with database.read() as connection:
            before = detectors.get(connection, name)
        examined = check(before)
        with database.write() as connection:
            current, after = detectors.get(connection, name, lock=True), examined.detector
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
                return write(connection, examined)


def ingest(database: Database, name: str, upload: Upload) -> sa.Row[Any]:
    given: list[Labels] = []

    def check(detector: Detector) -> Examined:
        examined = examine(_with_label_column(detector, upload), upload.table)
        given[:] = [_labels(examined.reader, upload)]
        return examined

    def write(connection: sa.Connection, examined: Examined) -> sa.Row[Any]:
        earlier = earlier_try(
            connection, examined.detector, upload.idempotency_key, upload.fingerprint
        )
        return earlier or _store(connection, examined, upload, packed, given[0])

    packed = upload.table.packed()
    return write_examined(database, name, check, write)


def earlier_try(
    connection: sa.Connection, detector: Detector, key: str | None, fingerprint: str | None
) -> sa.Row[Any] | None:
    earlier = uploads.earlier_try(connection, detector.id, key) if key else None
    if earlier and earlier.fingerprint != fingerprint:
        raise Conflict(f"The Idempotency-Key {quoted(key)} was used for a different upload.")
    return earlier


def _with_label_column(detector: Detector, upload: Upload) -> Detector:
    if not (wanted := upload.label_column):
        return detector
    if not upload.table.match([wanted]):
        raise BadInput(
            f"The table has no label column {quoted(wanted)}, only {listed(upload.table.names)}."
        )
    settings, earlier = detector.settings, detector.settings.label_column
    # An earlier label column must not turn into a feature.
    ignored = {*settings.ignore_columns, earlier or wanted} - {wanted}
    update = {"label_column": wanted, "ignore_columns": sorted(ignored)}
    return replace(detector, settings=settings.model_copy(update=update))


def _labels(reader: Reader, upload: Upload) -> Labels:
    column = with_role(reader.columns, "label")
    if upload.all_anomalies or column is None:
        return np.full(upload.table.height, ANOMALY if upload.all_anomalies else UNLABELED, np.int8)
    return read_labels(column, reader.cells(column), zeros_are_normal=upload.zeros_are_normal)


def _store(
    connection: sa.Connection, examined: Examined, upload: Upload, packed: Table, given: Labels
) -> sa.Row[Any]:
    detector = examined.detector
    stored = uploads.add(
        connection,
        detector.id,
        upload.table,
        kind="anomalies" if upload.all_anomalies else "records",
        idempotency_key=upload.idempotency_key,
        fingerprint=upload.fingerprint,
        quality=examined.quality,
        warnings=summarised(examined.reader.notices),
    )
    keys = examined.keys if examined.keys is not None else numbered_keys(stored.id, stored.rows)
    uploads.add_chunks(connection, stored.id, packed, keys)
    if len(new_labels := labels_for(keys, given)):
        labels.add(connection, detector.id, new_labels, upload.author, stored.id)
        change = {"upload_id": stored.id, "labels": len(new_labels)}
        audit.record(connection, detector.id, upload.author, "labels.uploaded", change)
    points.outdate_caches(connection, detector.id)
    return stored
