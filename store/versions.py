"""Published checkpoints, and the review candidates that came with each."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from models.errors import NotFound
from store import audit, detectors, uploads
from store.db.connection import frame
from store.db.paging import Window, page
from store.db.tables import candidates, versions
from store.detectors import Detector

_DESCRIBED = sa.select(*(column for column in versions.c if column.name != "checkpoint"))


def add(
    connection: sa.Connection, detector: Detector, to_review: list[dict[str, Any]], **values: Any
) -> int:
    """The new version's number. The caller holds the detector's lock."""
    number = detector.last_version + 1
    insert = versions.insert().values(detector_id=detector.id, number=number, **values)
    version_id = connection.execute(insert.returning(versions.c.id)).scalar_one()
    # An upload may have been taken back while the job ran.
    present = {None, *uploads.times(connection, detector.id)}
    if to_review := [each for each in to_review if each["upload_id"] in present]:
        connection.execute(candidates.insert().values(version_id=version_id), to_review)
    detectors.update(connection, detector.id, last_version=number)
    return number


def activate(connection: sa.Connection, detector: Detector, number: int, author: str) -> None:
    get(connection, detector.id, number)
    detectors.update(connection, detector.id, active_version=number, drift_told_at=None)
    change = {"version": number, "previous": detector.active_version}
    audit.record(connection, detector.id, author, "version.activated", change)


def _one(
    connection: sa.Connection, query: sa.Select[Any], detector_id: int, number: int
) -> sa.Row[Any]:
    query = query.where(versions.c.detector_id == detector_id, versions.c.number == number)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"The detector has no version {number}.")


def get(connection: sa.Connection, detector_id: int, number: int) -> sa.Row[Any]:
    return _one(connection, _DESCRIBED, detector_id, number)


def checkpoint(connection: sa.Connection, detector_id: int, number: int) -> bytes:
    return _one(connection, sa.select(versions.c.checkpoint), detector_id, number).checkpoint


def listing(
    connection: sa.Connection, detector_id: int, window: Window
) -> tuple[list[sa.Row[Any]], str | None]:
    query = _DESCRIBED.where(versions.c.detector_id == detector_id)
    return page(connection, query, versions.c.number, window)


def last_activated(connection: sa.Connection, detector_id: int) -> list[int]:
    """The numbers of the versions that were active most recently, latest first."""
    changes = audit.latest(connection, detector_id, "version.activated", limit=5)
    return list(dict.fromkeys(change["version"] for change in changes))


def to_review(connection: sa.Connection, detector_id: int, number: int) -> list[sa.Row[Any]]:
    query = sa.select(candidates).join(versions).order_by(candidates.c.id)
    ours = versions.c.detector_id == detector_id, versions.c.number == number
    return list(connection.execute(query.where(*ours)))


def forget_candidates(connection: sa.Connection, detector_id: int) -> None:
    ours = sa.select(versions.c.id).where(versions.c.detector_id == detector_id)
    connection.execute(candidates.delete().where(candidates.c.version_id.in_(ours)))


def forget_replaced(connection: sa.Connection, detector_id: int, new_ids: pl.Series) -> None:
    """Drop the candidates whose records an upload has replaced."""
    query = sa.select(candidates.c.id, candidates.c.record_id).join(versions)
    found = frame(
        connection.execute(query.where(versions.c.detector_id == detector_id)),
        {"id": pl.Int64, "record_id": pl.String},
    )
    replaced = found.filter(pl.col("record_id").is_in(new_ids.implode())).select(replaced="id")
    if len(replaced):
        connection.execute(
            candidates.delete().where(candidates.c.id == sa.bindparam("replaced")),
            replaced.to_dicts(),
        )


def prune(connection: sa.Connection, detector: Detector) -> None:
    old = versions.c.number <= detector.last_version - detector.settings.keep_versions
    inactive = versions.c.number != (detector.active_version or 0)
    connection.execute(
        versions.delete().where(versions.c.detector_id == detector.id, old, inactive)
    )
