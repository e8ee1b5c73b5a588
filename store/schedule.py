"""Retraining that nobody has to ask for."""

import sqlalchemy as sa

from models.options import TrainingOptions
from store import detectors, jobs, labels, versions
from store.db.connection import Turn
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


def cause(connection: sa.Connection, detector: Detector) -> str | None:
    """Why a job is due, if one is. It stands as the job's author."""
    if _is_training(connection, detector.id):
        return None
    if detector.next_retrain_at and detector.next_retrain_at <= now():
        return "schedule"
    seen = connection.scalar(
        sa.select(sa.func.max(job_rows.c.clock)).filter_by(detector_id=detector.id)
    )
    wanted = detector.settings.retrain_after_labels
    return (
        "new labels"
        if wanted and labels.enough_since(connection, detector, seen or 0, wanted)
        else None
    )


def _is_training(connection: sa.Connection, detector_id: int) -> bool:
    unfinished = job_rows.c.detector_id == detector_id, job_rows.c.status.in_(jobs.UNFINISHED)
    return bool(connection.scalar(sa.select(sa.exists().where(*unfinished))))


def start_if_due(turn: Turn, detector_id: int) -> None:
    """Train as the active version was trained. In its turn, only one trainer finds it due."""
    if (author := cause(turn.connection, detectors.get(turn.connection, detector_id))) is None:
        return
    connection = turn.write()
    detector = detectors.get(connection, detector_id, lock=True)
    if _is_training(connection, detector_id):
        return
    active = detector.active_version
    options = versions.get(connection, detector.id, active).options if active else {}
    jobs.create(connection, detector.id, TrainingOptions(**options | {"activate": "auto"}), author)
    detectors.update(
        connection, detector.id, next_retrain_at=detectors.next_retraining(detector.settings)
    )
