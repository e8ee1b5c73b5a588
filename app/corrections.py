"""Change a detector's settings, and bring what is stored into line."""

from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.row_keys import labels_for, numbered_keys, read_row_keys
from models.cells.table import match_names
from models.errors import BadInput, Conflict
from models.labels import read_labels
from models.reading import Reader
from models.schema import Column, features_of, with_role
from models.settings import DetectorSettings
from store import catalog, detectors, labels, points, uploads, versions
from store.detectors import Detector


def change_settings(
    connection: sa.Connection, old: Detector, settings: DetectorSettings, author: str
) -> Detector:
    """Stored cells are read again by the new settings, so a change that cannot work is refused."""
    new = replace(old, settings=settings)
    if old.keyed_by[:2] != new.keyed_by[:2] and points.count(connection, old.id):
        raise Conflict("The series and timestamp columns cannot change once points were streamed.")
    as_before = set(map(_as_read, old.columns))
    retyped = [each for each in features_of(new.columns) if _as_read(each) not in as_before]
    rekeyed, relabeled = (
        old.keyed_by != new.keyed_by,
        old.settings.label_column != settings.label_column,
    )
    if rekeyed or retyped or relabeled:
        stored = uploads.every(connection, old.id)
        if relabeled:
            _drop_labels_of_column(connection, old, stored)
        before = catalog.labeled(connection, old)
        label_column = with_role(new.columns, "label") if relabeled else None
        reread = [
            _read_again(connection, new, each, retyped, label_column, rekeyed=rekeyed)
            for each in stored
        ]
        if rekeyed and reread:
            keys = pl.concat([keys for keys, _ in reread])
            _refuse_merging(before["position"].count(), keys)
            _move_labels(connection, old, before, keys)
            versions.forget_candidates(connection, old.id)
        for upload, (_, found) in zip(stored, reread, strict=True):
            labels.add(connection, old.id, found, author, upload.id)
    values = detectors.stored_settings(settings)
    if settings.retrain_cron == old.settings.retrain_cron:
        del values["next_retrain_at"]
    return detectors.update(connection, old.id, **values)


def _as_read(column: Column) -> tuple[str, ...]:
    return column.name, column.type, column.role


def _drop_labels_of_column(
    connection: sa.Connection, old: Detector, stored: list[sa.Row[Any]]
) -> None:
    """Naming the column again brings them back."""
    for upload in stored:
        if upload.kind == "records" and match_names(
            [old.settings.label_column or ""], upload.columns
        ):
            labels.delete_of_upload(connection, upload.id)


def _read_again(
    connection: sa.Connection,
    detector: Detector,
    upload: sa.Row[Any],
    retyped: list[Column],
    label_column: Column | None,
    *,
    rekeyed: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The keys of the upload's rows, and the labels that a new label column gives them."""
    table = uploads.table_of(connection, detector, upload)
    reader = Reader(table, detector.columns)
    for column in retyped:
        reader.read(column)
    keys = read_row_keys(reader, detector)
    keys = numbered_keys(upload.id, upload.rows) if keys is None else keys
    if rekeyed:
        uploads.replace_keys(connection, upload.id, table, keys)
    if label_column is None or upload.kind == "anomalies":
        return keys, keys.clear()
    given = read_labels(label_column, reader.cells(label_column), zeros_are_normal=False)
    return keys, labels_for(keys, given)


def _refuse_merging(records: int, keys: pl.DataFrame) -> None:
    if (hidden := records - keys.n_unique()) > 0.01 * records:
        shared = "a series and a timestamp" if "time" in keys else "an id"
        raise BadInput(
            f"With this change, {hidden:,} rows would share {shared} with another, and be lost."
        )


def _move_labels(
    connection: sa.Connection, old: Detector, before: pl.DataFrame, keys: pl.DataFrame
) -> None:
    """Give each labeled row's label to its new key. Labels of live records stay as they are."""
    log = {row.id: row._asdict() for row in labels.whole_log(connection, old.id)}
    labeled = before.filter(pl.col("label") != 0).sort("label_id")
    uploaded = labeled.filter(pl.col("position").is_not_null())
    moved = labels_for(keys[uploaded["position"]], uploaded["label"].to_numpy()).to_dicts()
    rows = [log[label_id] | key for label_id, key in zip(uploaded["label_id"], moved, strict=True)]
    rows += [
        log[label_id]
        for label_id in labeled.filter(pl.col("position").is_null())["label_id"].unique(
            maintain_order=True
        )
    ]
    labels.rewrite_log(
        connection, old.id, [{k: v for k, v in row.items() if k != "id"} for row in rows]
    )
