"""Detectors: their settings, their schema and what they serve."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
import sqlalchemy as sa
from croniter import croniter

from models.checkpoint.threshold import ThresholdRule
from models.errors import Conflict, NotFound, quoted
from models.kinds import KINDS, Kind
from models.settings import DetectorSettings
from models.table.quality import Quality, combined_quality
from models.table.schema import Column, KindName
from store.db.connection import Database, Turn, upsert
from store.db.paging import Window, page
from store.db.tables import detectors, now, totals


@dataclass(frozen=True)
class Detector:
    id: int
    name: str
    kind: Kind
    created_at: datetime
    revision: int
    active_version: int | None
    last_version: int
    next_retrain_at: datetime | None
    drift_told_at: datetime | None
    threshold: ThresholdRule
    settings: DetectorSettings
    inferred: list[Column]
    quality: Quality | None = None

    @cached_property
    def columns(self) -> list[Column]:
        return self.kind.columns(self.inferred, self.settings)

    @property
    def cycle_zone(self) -> str:
        """Whose clock daily and weekly cycles follow."""
        settled = (each.notation.timezone for each in self.columns if each.role == "timestamp")
        return (
            self.settings.cycle_timezone or self.settings.timezone or next(settled, None) or "UTC"
        )

    @property
    def keyed_by(self) -> tuple[str | None, ...]:
        return self.kind.keyed_by(self.settings)


def _detector(row: sa.Row[Any]) -> Detector:
    parsed: dict[str, Any] = {
        "kind": KINDS[row.kind],
        "threshold": ThresholdRule(**row.threshold),
        "settings": DetectorSettings(**row.settings),
        "quality": row.quality and Quality(**row.quality),
        "inferred": msgspec.convert(row.inferred, list[Column]),
    }
    return Detector(**row._asdict() | parsed)


def create(
    connection: sa.Connection, name: str, kind: KindName, settings: DetectorSettings
) -> Detector:
    values = {"name": name, "kind": kind, "threshold": {"auto": True}, **stored_settings(settings)}
    insert = upsert(connection, detectors).values(values).on_conflict_do_nothing()
    if row := connection.execute(insert.returning(detectors)).first():
        connection.execute(totals.insert().values(detector_id=row.id))
        return _detector(row)
    raise Conflict(f"A detector named {quoted(name)} exists already.")


def stored_settings(settings: DetectorSettings) -> dict[str, Any]:
    return {"settings": settings.model_dump(), "next_retrain_at": next_retraining(settings)}


def next_retraining(settings: DetectorSettings) -> datetime | None:
    cron = settings.retrain_cron
    return croniter(cron, now()).get_next(datetime) if cron else None


def get(connection: sa.Connection, name_or_id: str | int, *, lock: bool = False) -> Detector:
    """`lock` makes other writers to the detector wait until the transaction ends."""
    key = detectors.c.name if isinstance(name_or_id, str) else detectors.c.id
    query = detectors.select().where(key == name_or_id)
    if row := connection.execute(query.with_for_update(key_share=True) if lock else query).first():
        return _detector(row)
    raise NotFound(f"There is no detector named {quoted(name_or_id)}.")


def listing(connection: sa.Connection, window: Window) -> tuple[list[Detector], str | None]:
    rows, cursor = page(
        connection, detectors.select(), detectors.c.name, window, newest_first=False
    )
    return [_detector(row) for row in rows], cursor


def revisions(connection: sa.Connection) -> dict[str, tuple[int, int]]:
    """Each detector's id and revision, by name."""
    rows = connection.execute(sa.select(detectors.c.name, detectors.c.id, detectors.c.revision))
    return {row.name: (row.id, row.revision) for row in rows}


def update(connection: sa.Connection, detector_id: int, **values: Any) -> Detector:
    change = detectors.update().where(detectors.c.id == detector_id).returning(detectors)
    return _detector(
        connection.execute(change.values(revision=detectors.c.revision + 1, **values)).one()
    )


def delete(connection: sa.Connection, detector_id: int) -> None:
    connection.execute(detectors.delete().where(detectors.c.id == detector_id))


def active_versions(connection: sa.Connection) -> list[Any]:
    return list(connection.execute(sa.select(detectors.c.name, detectors.c.active_version)))


def note_drift(connection: sa.Connection, detector_id: int, unless_since: datetime) -> bool:
    """True for one caller only, and not again if drift was noted after `unless_since`."""
    told = detectors.c.drift_told_at
    due = detectors.update().where(
        detectors.c.id == detector_id, told.is_(None) | (told < unless_since)
    )
    return bool(connection.execute(due.values(drift_told_at=now())).rowcount)


def exists(connection: sa.Connection, detector_id: int) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(detectors.c.id == detector_id))))


def add_quality(connection: sa.Connection, detector_id: int, quality: Quality) -> None:
    """Of one more upload."""
    ours = detectors.c.id == detector_id
    so_far = connection.scalar(sa.select(detectors.c.quality).where(ours))
    combined = combined_quality([Quality(**so_far), quality] if so_far else [quality])
    connection.execute(detectors.update().where(ours).values(quality=combined))


@contextmanager
def turn_of(database: Database, name: str) -> Iterator[tuple[Turn, Detector]]:
    """The detector's turn, and the detector as it is by then."""
    with database.read() as connection:
        detector_id = get(connection, name).id
    with database.turn(detector_id, lengthy=True) as turn:
        yield turn, get(turn.connection, detector_id)
