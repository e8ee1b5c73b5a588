"""Change a detector's settings, and bring what is stored into line."""

from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.rekeying import follow_new_keys
from app.row_keys import labels_for, numbered_keys, read_row_keys
from models.cells.table import match_names
from models.errors import Conflict
from models.labels import read_labels
from models.reading import Reader
from models.schema import features_of
from models.settings import DetectorSettings
from store import catalog, detectors, labels, points, uploads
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
