"""Take an uploaded table in: check all of it, then store all of it or nothing."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from app.ingest.checking import Checked, check_table, write_checked
from app.ingest.overlap import check_overlap
from app.ingest.row_keys import labels_for, numbered_keys
from models.arrays import ANOMALY
from models.errors import BadInput, Conflict, listed, quoted, summarised
from models.table.cells import Table
from models.table.labels import read_labels
from models.table.reader import Reader
from models.table.schema import features_of
from store import audit, labels, points, uploads, versions
from store.db.connection import Database
from store.detectors import Detector


@dataclass(frozen=True)
class Upload:
    table: Table
    all_anomalies: bool
    author: str
    label_column: str | None = None
    zeros_are_normal: bool = False
    idempotency_key: str | None = None
    fingerprint: str | None = None

    def replaces(self, reader: Reader) -> bool:
        """Anomalies that lack columns only label the stored rows of their keys."""
        whole = all(column.name in reader.names for column in features_of(reader.columns))
        return whole or not self.all_anomalies


def ingest(database: Database, name: str, upload: Upload) -> sa.Row[Any]:
    check = partial(_check, database, upload)
    return write_checked(database, name, check, partial(_store, upload, upload.table.packed()))


def _check(database: Database, upload: Upload, detector: Detector) -> Checked:
    checked = check_table(_with_label_column(detector, upload), upload.table)
    reader, keys = checked.reader, checked.keys
    if keys is not None and upload.replaces(reader):
        with database.read() as connection:
            reader.notices += check_overlap(
                connection, detector, reader, keys, may_differ=upload.all_anomalies
            )
    if upload.all_anomalies:
        checked.labels[:] = ANOMALY
    else:
        checked.labels[:] = read_labels(reader, zeros_are_normal=upload.zeros_are_normal)
    return checked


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
    return replace(detector, settings=detector.settings.with_label_column(wanted))


def _store(
    upload: Upload, packed: Table, connection: sa.Connection, checked: Checked
) -> sa.Row[Any]:
    detector = checked.detector
    # A retry may have overtaken us while the table was being checked.
    if earlier := earlier_try(connection, detector, upload.idempotency_key, upload.fingerprint):
        return earlier
    stored = uploads.add(
        connection,
        detector.id,
        upload.table,
        kind="anomalies" if upload.all_anomalies else "records",
        replaces=upload.replaces(checked.reader),
        zeros_are_normal=upload.zeros_are_normal,
        idempotency_key=upload.idempotency_key,
        fingerprint=upload.fingerprint,
        quality=checked.quality,
        warnings=summarised(checked.reader.notices),
    )
    keys = checked.keys if checked.keys is not None else numbered_keys(stored.id, stored.rows)
    uploads.add_chunks(connection, stored.id, packed, keys)
    if len(new_labels := labels_for(keys, checked.labels)):
        labels.add(connection, detector.id, new_labels, upload.author, stored.id)
        change = {"upload_id": stored.id, "labels": len(new_labels)}
        audit.record(connection, detector.id, upload.author, "labels.uploaded", change)
    if detector.settings.id_column:
        versions.forget_replaced(connection, detector.id, keys["record_id"])
    points.outdate_caches(connection, detector.id)
    return stored
