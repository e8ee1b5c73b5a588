"""Take an uploaded table in: check all of it, then store all of it or nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.ingest.checking import Checked, check_table, store_checked, with_label_column
from app.ingest.overlap import check_overlap
from models.arrays import ANOMALY, Labels
from models.errors import Conflict, quoted, summarised
from models.history.labels import as_entries, carried_by
from models.history.relabeling import Amendment
from models.history.rows import Origin, numbered_keys, spans_around, spans_of
from models.table.cells import Table
from models.table.labels import read_labels
from models.table.reader import Reader
from models.table.schema import features_of
from store import audit, detectors, uploads
from store.db.connection import Database, Turn
from store.db.tables import now
from store.detectors import Detector
from store.history import chunks
from store.history.editing import NEXT_TICK, Edit


@dataclass(frozen=True)
class Upload:
    table: Table
    all_anomalies: bool
    author: str
    label_column: str | None = None
    zeros_are_normal: bool = False
    idempotency_key: str | None = None
    fingerprint: str | None = None

    def labels(self, reader: Reader) -> Labels:
        if self.all_anomalies:
            return np.full(self.table.height, ANOMALY, np.int8)
        return read_labels(reader, zeros_are_normal=self.zeros_are_normal)

    def replaces(self, reader: Reader) -> bool:
        """Anomalies that lack columns only label the stored rows of their keys."""
        whole = all(column.name in reader.names for column in features_of(reader.columns))
        return whole or not self.all_anomalies


def ingest(database: Database, name: str, upload: Upload) -> sa.Row[Any]:
    def check(detector: Detector) -> tuple[Detector, Callable[[Turn], sa.Row[Any]]]:
        checked = check_table(
            with_label_column(detector, upload.table, upload.label_column), upload.table
        )
        given = upload.labels(checked.reader)
        with database.write() as connection:
            upload_id = uploads.reserve_id(connection)
        return checked.detector, _Ready(upload, upload_id, detector, checked, given).store

    return store_checked(database, name, check)


class _Ready:
    """An upload that is checked and packed."""

    def __init__(
        self, upload: Upload, upload_id: int, before: Detector, checked: Checked, given: Labels
    ) -> None:
        self._upload, self._id, self._before, self._checked = upload, upload_id, before, checked
        height = upload.table.height
        self._origin = Origin.UPLOADED if upload.replaces(checked.reader) else Origin.PARTIAL
        self._rows = (
            numbered_keys(upload_id, height) if checked.keys is None else checked.keys
        ).with_columns(
            row=np.arange(NEXT_TICK, NEXT_TICK + height),
            upload=pl.lit(upload_id, pl.Int64),
            origin=pl.lit(self._origin, pl.Int8),
        )
        self._chunks = chunks.pack(
            upload.table, self._rows.with_row_index("position"), self._origin, checked.layout
        )
        self._entries = as_entries(
            carried_by(self._rows, given),
            rank=NEXT_TICK,
            change=NEXT_TICK,
            upload_id=upload_id,
            author=upload.author,
            created_at=now(),
        )
        self._labeled = int(np.count_nonzero(given))

    def store(self, turn: Turn) -> sa.Row[Any]:
        upload, checked, detector = self._upload, self._checked, self._checked.detector
        # A retry may have overtaken us while the table was being checked.
        if earlier := earlier_try(
            turn.connection, detector, upload.idempotency_key, upload.fingerprint
        ):
            return earlier
        # Numbered rows share their keys with no others.
        edit = Edit(
            turn.connection,
            detector,
            spans_of([]) if checked.keys is None else spans_around(checked.keys),
        )
        notices = checked.reader.notices
        if self._origin == Origin.UPLOADED:
            notices = notices + check_overlap(
                turn.connection, checked, edit.records, may_differ=upload.all_anomalies
            )
        plan = edit.adding(self._rows, Amendment([], self._entries))
        plan.ticks, plan.added = len(self._rows), self._chunks

        connection = turn.write()
        stored = uploads.add(
            connection,
            detector.id,
            upload.table,
            id=self._id,
            first_row=plan.write(connection, detector.id),
            kind="anomalies" if upload.all_anomalies else "records",
            zeros_are_normal=upload.zeros_are_normal,
            idempotency_key=upload.idempotency_key,
            fingerprint=upload.fingerprint,
            quality=checked.quality,
            warnings=summarised(notices),
            **self._settings_changed(),
        )
        detectors.add_quality(connection, detector.id, checked.quality)
        if self._labeled:
            change = {"upload_id": stored.id, "labels": self._labeled}
            audit.record(connection, detector.id, upload.author, "labels.uploaded", change)
        return stored

    def _settings_changed(self) -> dict[str, Any]:
        """What it takes to undo them, should the upload be taken back."""
        before, after = self._before.settings, self._checked.detector.settings
        if before.label_column == after.label_column:
            return {}
        was = before.model_dump(include={"label_column", "ignore_columns"})
        return {"label_column": after.label_column, "settings_before": was}


def earlier_try(
    connection: sa.Connection, detector: Detector, key: str | None, fingerprint: str | None
) -> sa.Row[Any] | None:
    earlier = uploads.earlier_try(connection, detector.id, key) if key else None
    if earlier and earlier.fingerprint != fingerprint:
        raise Conflict(f"The Idempotency-Key {quoted(key)} was used for a different upload.")
    return earlier
