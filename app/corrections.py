"""Change a detector's settings, or take an upload back, and bring what is stored into line."""

from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.row_keys import labels_for, numbered_keys, read_row_keys
from models.cells.table import match_names
from models.errors import BadInput, Conflict, listed
from models.labels import read_labels
from models.reading import Reader
from models.schema import Column, features_of, with_role
from models.settings import DetectorSettings
from store import catalog, detectors, labels, points, uploads, versions
from store.detectors import Detector

_KEY_SETTINGS = ("id_column", "series_column", "timestamp_column")


def change_settings(
    connection: sa.Connection, old: Detector, settings: DetectorSettings, author: str
) -> Detector:
    """Stored cells are read again by the new settings, so a change that cannot work is refused."""
    new = replace(old, settings=settings)
    _refuse_unknown_columns(old, new)
    rekeyed = any(getattr(old.settings, each) != getattr(settings, each) for each in _KEY_SETTINGS)
    if rekeyed and points.count(connection, old.id):
        raise Conflict("The series and timestamp columns cannot change once points were streamed.")
    retyped = [
        each
        for each in features_of(new.columns)
        if _as_read(each) not in map(_as_read, old.columns)
    ]
    label_column = (
        with_role(new.columns, "label")
        if settings.label_column != old.settings.label_column
        else None
    )
    if rekeyed or retyped or label_column:
        before = catalog.labeled(connection, old)
        keys = [
            _read_again(connection, new, upload, retyped, label_column, rekeyed=rekeyed)
            for upload in uploads.every(connection, old.id)
        ]
        if rekeyed and keys:
            _move_labels(connection, old, before, pl.concat([each for _, each, _ in keys]))
            versions.forget_candidates(connection, old.id)
        for upload_id, _, found in keys:
            labels.add(connection, old.id, found, author, upload_id)
    stored = detectors.stored_settings(settings)
    if settings.retrain_cron == old.settings.retrain_cron:
        del stored["next_retrain_at"]
    return detectors.update(connection, old.id, **stored)


def _as_read(column: Column) -> tuple[str, ...]:
    return column.name, column.type, column.role


def _refuse_unknown_columns(old: Detector, new: Detector) -> None:
    def named(settings: DetectorSettings) -> set[str]:
        return {
            *settings.ignore_columns,
            *settings.categorical_columns,
            *settings.optional_columns,
            *settings.column_types,
        }

    names, added = (
        [each.name for each in old.inferred],
        sorted(named(new.settings) - named(old.settings)),
    )
    if names and (unknown := [each for each in added if not match_names([each], names)]):
        raise BadInput(f"The detector has no columns {listed(unknown)}, only {listed(names)}.")


def _read_again(
    connection: sa.Connection,
    detector: Detector,
    upload: sa.Row[Any],
    retyped: list[Column],
    label_column: Column | None,
    *,
    rekeyed: bool,
) -> tuple[int, pl.DataFrame, pl.DataFrame]:
    """The upload's id, its rows' keys, and the labels that a new label column gives them."""
    table = uploads.table_of(connection, upload)
    table.notation = table.notation.otherwise(detector.settings.notation)
    reader = Reader(table, detector.columns)
    for column in retyped:
        reader.read(column)
    keys = read_row_keys(reader, detector)
    keys = numbered_keys(upload.id, upload.rows) if keys is None else keys
    if rekeyed:
        uploads.replace_keys(connection, upload.id, table, keys)
    if label_column is None or upload.kind == "anomalies":
        return upload.id, keys, keys.clear()
    given = read_labels(label_column, reader.cells(label_column), zeros_are_normal=False)
    return upload.id, keys, labels_for(keys, given)


def _move_labels(
    connection: sa.Connection, old: Detector, before: pl.DataFrame, keys: pl.DataFrame
) -> None:
    """Give each labeled row's label to its new key. Labels of live records stay as they are."""
    log = {row.id: row._asdict() for row in labels.whole_log(connection, old.id)}
    labeled = before.filter(pl.col("label") != 0).sort("label_id")
    uploaded = labeled.filter(pl.col("position").is_not_null())
    moved = labels_for(keys[uploaded["position"]], uploaded["label"].to_numpy()).to_dicts()
    rows = [log[label_id] | key for label_id, key in zip(uploaded["label_id"], moved, strict=True)]
    rows += [log[label_id] for label_id in labeled.filter(pl.col("position").is_null())["label_id"]]
    labels.rewrite_log(
        connection, old.id, [{k: v for k, v in row.items() if k != "id"} for row in rows]
    )


def take_back(connection: sa.Connection, detector: Detector, upload_id: int) -> None:
    """The upload's labels go with it, and so do the columns that only it had."""
    uploads.delete(connection, detector.id, upload_id)
    points.outdate_caches(connection, detector.id)
    names = [column.name for column in detector.inferred]
    kept = {
        name
        for each in uploads.every(connection, detector.id)
        for name in match_names(names, each.columns)
    }
    if not kept and points.count(connection, detector.id):
        kept = set(names)
    if detector.active_version:
        kept |= {
            column.name
            for column in detector.columns
            if column.role in ("id", "series", "timestamp")
        }
    detectors.update(
        connection, detector.id, inferred=[each for each in detector.inferred if each.name in kept]
    )
