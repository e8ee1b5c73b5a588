"""The log of labels, and which of them are in force."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import UNLABELED, Indices, Labels
from models.series.timeline import arrange, within
from store.db.connection import frame
from store.db.paging import Window, page
from store.db.tables import labels, now

_BATCH = 20_000


def add(
    connection: sa.Connection,
    detector_id: int,
    given: pl.DataFrame,
    author: str,
    upload_id: int | None = None,
) -> None:
    """`given` has `label`, and either `record_id` or `series`, `start` and `end`."""
    shared = {"detector_id": detector_id, "upload_id": upload_id, "author": author}
    insert = labels.insert().values(created_at=now(), **shared)
    for part in given.iter_slices(_BATCH):
        connection.execute(insert, part.to_dicts())


def last_id(connection: sa.Connection, detector_id: int) -> int:
    query = sa.select(sa.func.max(labels.c.id)).where(labels.c.detector_id == detector_id)
    return connection.scalar(query) or 0


def count_since(connection: sa.Connection, detector_id: int, label_id: int) -> int:
    newer = labels.c.detector_id == detector_id, labels.c.id > label_id, labels.c.label != UNLABELED
    return connection.scalar(sa.select(sa.func.count()).where(*newer)) or 0


def _in_force(detector_id: int) -> sa.Select[Any]:
    target = labels.c.record_id, labels.c.series, labels.c.start, labels.c.end
    latest = sa.select(sa.func.max(labels.c.id)).where(labels.c.detector_id == detector_id)
    return labels.select().where(labels.c.id.in_(latest.group_by(*target)))


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    """Cleared ranges are listed, since they may cut into earlier ones; cleared records are not."""
    shown = sa.or_(labels.c.label != UNLABELED, labels.c.record_id.is_(None))
    return page(connection, _in_force(detector_id).where(shown), labels.c.id, window)


def of_records(
    connection: sa.Connection, detector_id: int, record_ids: Sequence[str] | None = None
) -> pl.DataFrame:
    """`record_id`, `label` and `label_id` of the records that have a label."""
    query = sa.select(labels.c.record_id, labels.c.label, labels.c.id).order_by(labels.c.id)
    query = query.where(labels.c.detector_id == detector_id)
    if record_ids is not None:
        query = query.where(labels.c.record_id.in_(record_ids))
    schema = {"record_id": pl.String, "label": pl.Int8, "label_id": pl.Int64}
    log = frame(connection.execute(query), schema)
    return log.unique("record_id", keep="last").filter(pl.col("label") != UNLABELED)


def ranges(connection: sa.Connection, detector_id: int, series: str | None = None) -> pl.DataFrame:
    """The log of a series detector, oldest first."""
    query = sa.select(*labels.c["series", "start", "end", "label", "id"]).order_by(labels.c.id)
    query = query.where(labels.c.detector_id == detector_id)
    if series is not None:
        query = query.where(labels.c.series == series)
    schema = {"series": pl.String, "start": pl.Int64, "end": pl.Int64, "label": pl.Int8}
    return frame(connection.execute(query), schema | {"label_id": pl.Int64})


def paint(points: pl.DataFrame, log: pl.DataFrame) -> tuple[Labels, Indices]:
    """Each point's label and the id of the row that gave it. `points` has no repeats."""
    painted, label_ids = np.zeros(len(points), np.int8), np.zeros(len(points), np.int64)
    by_series = log.partition_by("series", as_dict=True, include_key=False)
    timelines, order, _ = arrange(points["series"], points["time"].to_numpy())
    for series, own in timelines:
        for start, end, label, label_id in by_series.get((series,), log.clear()).iter_rows():
            rows = order[own][within(timelines.times[own], start, end)]
            painted[rows], label_ids[rows] = label, label_id
    return painted, label_ids


def delete_of_upload(connection: sa.Connection, upload_id: int) -> None:
    connection.execute(labels.delete().where(labels.c.upload_id == upload_id))


def whole_log(connection: sa.Connection, detector_id: int) -> list[sa.Row[Any]]:
    query = labels.select().where(labels.c.detector_id == detector_id).order_by(labels.c.id)
    return list(connection.execute(query))


def rewrite_log(connection: sa.Connection, detector_id: int, rows: list[dict[str, Any]]) -> None:
    connection.execute(labels.delete().where(labels.c.detector_id == detector_id))
    if renumbered := [{name: row[name] for name in row if name != "id"} for row in rows]:
        connection.execute(labels.insert(), renumbered)
