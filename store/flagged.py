"""Live records that were flagged, kept so that they can be reviewed and labeled."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from models.arrays import UNLABELED
from store.db.connection import frame, upsert
from store.db.tables import flagged, labels

MOST_KEPT = 100_000
_IDS_PER_QUERY = 500


def _of_latest_label(column: sa.Column[Any]) -> sa.ScalarSelect[Any]:
    same = labels.c.detector_id == flagged.c.detector_id, labels.c.record_id == flagged.c.record_id
    return sa.select(column).where(*same).order_by(labels.c.id.desc()).limit(1).scalar_subquery()


def _label() -> sa.ColumnElement[Any]:
    return sa.func.coalesce(_of_latest_label(labels.c.label), UNLABELED)


def add(connection: sa.Connection, detector_id: int, rows: list[tuple[str, float, str]]) -> None:
    """Each row is a record's id, its score and its JSON. It replaces an unlabeled one of its id."""
    latest = {record_id: {"score": score, "record": record} for record_id, score, record in rows}
    for labeled in _among(connection, detector_id, list(latest), _label() != UNLABELED):
        del latest[labeled]
    insert = upsert(connection, flagged).values(detector_id=detector_id)
    renewed = {name: insert.excluded[name] for name in ("score", "record", "created_at")}
    if latest:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["detector_id", "record_id"], set_=renewed),
            [{"record_id": record_id, **latest[record_id]} for record_id in sorted(latest)],
        )


def existing(connection: sa.Connection, detector_id: int, record_ids: Sequence[str]) -> set[str]:
    return _among(connection, detector_id, record_ids, sa.true())


def _among(
    connection: sa.Connection,
    detector_id: int,
    record_ids: Sequence[str],
    wanted: sa.ColumnElement[bool],
) -> set[str]:
    query = sa.select(flagged.c.record_id).where(flagged.c.detector_id == detector_id, wanted)
    parts = (
        record_ids[start : start + _IDS_PER_QUERY]
        for start in range(0, len(record_ids), _IDS_PER_QUERY)
    )
    return {
        each
        for part in parts
        for each in connection.scalars(query.where(flagged.c.record_id.in_(part)))
    }


def _ever_labeled(detector_id: int) -> tuple[sa.ColumnElement[bool], ...]:
    ids = sa.select(labels.c.record_id).where(labels.c.detector_id == detector_id)
    return flagged.c.detector_id == detector_id, flagged.c.record_id.in_(ids)


def labeled_ids(connection: sa.Connection, detector_id: int) -> pl.DataFrame:
    """With when each was flagged, and whether that was before its latest label."""
    before_label = flagged.c.created_at <= _of_latest_label(labels.c.created_at)
    query = sa.select(flagged.c.record_id, flagged.c.created_at, before_label)
    schema = {
        "record_id": pl.String,
        "flagged_at": pl.Datetime("us", "UTC"),
        "before_label": pl.Boolean,
    }
    return frame(connection.execute(query.where(*_ever_labeled(detector_id))), schema)


def labeled_records(connection: sa.Connection, detector_id: int) -> dict[str, str]:
    query = sa.select(flagged.c.record_id, flagged.c.record).where(*_ever_labeled(detector_id))
    return {record_id: record for record_id, record in connection.execute(query)}  # noqa: C416


def unreviewed(connection: sa.Connection, detector_id: int, limit: int) -> list[sa.Row[Any]]:
    """The newest."""
    query = flagged.select().where(flagged.c.detector_id == detector_id, _label() == UNLABELED)
    return list(connection.execute(query.order_by(flagged.c.id.desc()).limit(limit)))


def prune(connection: sa.Connection, detector_id: int, before: datetime) -> None:
    """Drop what is old or past the newest MOST_KEPT, unless it has a label."""
    ours = flagged.c.detector_id == detector_id
    newest = sa.select(flagged.c.id).where(ours).order_by(flagged.c.id.desc())
    cut = connection.scalar(newest.offset(MOST_KEPT).limit(1)) or 0
    stale = sa.or_(flagged.c.created_at < before, flagged.c.id <= cut)
    connection.execute(flagged.delete().where(ours, stale, _label() == UNLABELED))
