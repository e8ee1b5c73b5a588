"""Change a detector's settings, and bring what is stored into line."""

from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.ingest.row_keys import labels_for, numbered_keys, read_row_keys
from models.arrays import UNLABELED
from models.errors import BadInput, Conflict
from models.settings import DetectorSettings
from models.table.cells import match_names
from models.table.labels import read_labels
from models.table.reader import Reader
from models.table.schema import features_of
from store import catalog, detectors, labels, points, uploads, versions
from store.detectors import Detector


def change_settings(
    connection: sa.Connection, old: Detector, settings: DetectorSettings, author: str
) -> Detector:
    new = replace(old, settings=settings)
    if old.keyed_by[:2] != new.keyed_by[:2] and points.count(connection, old.id):
        raise Conflict("The series and timestamp columns cannot change once points were streamed.")
    _read_uploads_again(connection, old, new, author)
    values = detectors.stored_settings(settings)
    if settings.retrain_cron == old.settings.retrain_cron:
        del values["next_retrain_at"]
    return detectors.update(connection, old.id, **values)


def _read_uploads_again(
    connection: sa.Connection, old: Detector, new: Detector, author: str
) -> None:
    """As far as the change bears on them. So a change that cannot work is refused."""
    as_before = {(each.name, each.type) for each in features_of(old.columns)}
    retyped = [each for each in features_of(new.columns) if (each.name, each.type) not in as_before]
    rekeyed = old.keyed_by != new.keyed_by
    relabeled = old.settings.label_column != new.settings.label_column
    stored = uploads.every(connection, old.id) if retyped or rekeyed or relabeled else []
    if not stored:
        return
    if relabeled:
        _drop_labels_of_column(connection, old, stored)
    before, all_keys, found = catalog.labeled(connection, old), [], {}
    for upload in stored:
        reader = Reader(uploads.table_of(connection, new, upload), new.columns)
        for column in retyped:
            reader.read(column)
        keys = read_row_keys(reader, new)
        all_keys.append(keys := numbered_keys(upload.id, upload.rows) if keys is None else keys)
        if rekeyed:
            uploads.replace_keys(connection, upload.id, reader.table, keys)
        if relabeled and upload.kind == "records":
            given = read_labels(reader, zeros_are_normal=upload.zeros_are_normal)
            found[upload.id] = labels_for(keys, given)
    if rekeyed:
        follow_new_keys(connection, old, before, pl.concat(all_keys))
    for upload_id, rows in found.items():
        labels.add(connection, old.id, rows, author, upload_id)


def _drop_labels_of_column(
    connection: sa.Connection, old: Detector, stored: list[sa.Row[Any]]
) -> None:
    """Naming the column again brings them back."""
    column = [old.settings.label_column or ""]
    for upload in stored:
        if upload.kind == "records" and match_names(column, upload.columns):
            labels.delete_of_upload(connection, upload.id)


def follow_new_keys(
    connection: sa.Connection, detector: Detector, before: pl.DataFrame, keys: pl.DataFrame
) -> None:
    """`before` is the catalog under the old keys; `keys` has every uploaded row's new one."""
    _refuse_merging(before["position"].count(), keys)
    log = {row.id: row._asdict() for row in labels.whole_log(connection, detector.id)}
    labeled = before.filter(pl.col("label") != UNLABELED).sort("label_id")
    uploaded = labeled.filter(pl.col("position").is_not_null())
    new_keys = labels_for(keys[uploaded["position"]], uploaded["label"].to_numpy()).to_dicts()
    moved = [log[each] | key for each, key in zip(uploaded["label_id"], new_keys, strict=True)]
    # Live records and streamed points keep their keys.
    live = labeled.filter(pl.col("position").is_null())["label_id"].unique()
    rows = sorted([*moved, *(log[each] for each in live)], key=lambda row: row["id"])
    labels.rewrite_log(connection, detector.id, rows)
    versions.forget_candidates(connection, detector.id)


def _refuse_merging(records: int, keys: pl.DataFrame) -> None:
    if (hidden := records - keys.n_unique()) > 0.01 * records:
        shared = "a series and a timestamp" if "time" in keys else "an id"
        raise BadInput(
            f"With this change, {hidden:,} rows would share {shared} with another, and be lost."
        )
