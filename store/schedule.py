"""Retraining that nobody has to ask for."""

import sqlalchemy as sa

from models.options import TrainingOptions
from store import detectors, jobs, labels, versions
from store.db.tables import detectors as detector_rows
from store.db.tables import jobs as job_rows
from store.db.tables import now
from store.detectors import Detector


def automated(connection: sa.Connection) -> list[Detector]:
    """The detectors that may be due."""
    counting = detector_rows.c.settings["retrain_after_labels"].as_integer().is_not(None)
    query = sa.select(detector_rows.c.id).where(
        counting | (detector_rows.c.next_retrain_at <= now())
    )
    return [detectors.get(connection, each) for each in connection.scalars(query).all()]


def is_due(connection: sa.Connection, detector: Detector) -> bool:
    ours = job_rows.c.detector_id == detector.id
    if connection.scalar(
        sa.select(sa.exists().where(ours, job_rows.c.status.in_(jobs.UNFINISHED)))
    ):
        return False
    if detector.next_retrain_at and detector.next_retrain_at <= now():
        return True
    seen = connection.scalar(sa.select(sa.func.max(job_rows.c.last_label_id)).where(ours)) or 0
    wanted = detector.settings.retrain_after_labels
    return wanted is not None and labels.count_since(connection, detector.id, seen) >= wanted


def start_if_due(connection: sa.Connection, detector_id: int) -> None:
    """Train as the active version was trained. Under the lock, only one trainer finds it due."""
    detector = detectors.get(connection, detector_id, lock=True)
    if not is_due(connection, detector):
        return
    active = detector.active_version
    options = versions.get(connection, detector.id, active).options if active else {}
    jobs.create(
        connection, detector.id, TrainingOptions(**options | {"activate": "auto"}), "schedule"
    )
    detectors.update(
        connection, detector.id, next_retrain_at=detectors.next_retraining(detector.settings)
    )
