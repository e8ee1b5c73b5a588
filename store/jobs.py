"""Training jobs, as users see them."""

from typing import Any, Literal

import sqlalchemy as sa

from models.errors import NotFound, quoted
from models.options import TrainingOptions
from store import webhooks
from store.db import queue
from store.db.paging import Window, page
from store.db.queue import time_ordered_id
from store.db.tables import detectors, jobs, now
from store.history import totals

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")

_WITH_NAME = sa.select(jobs, detectors.c.name.label("detector")).join(detectors)


def create(
    connection: sa.Connection, detector_id: int, options: TrainingOptions, author: str
) -> str:
    job_id = time_ordered_id()
    row = {
        "id": job_id,
        "detector_id": detector_id,
        "options": options.model_dump(exclude_defaults=True),
        "author": author,
        "clock": totals.clock(connection, detector_id),
    }
    connection.execute(jobs.insert(), row)
    enqueue(connection, job_id, detector_id)
    return job_id


def enqueue(connection: sa.Connection, job_id: str, detector_id: int) -> None:
    queue.enqueue(connection, queue.TRAINING, job_id, job_id, partition=str(detector_id))


def get(connection: sa.Connection, job_id: str) -> sa.Row[Any]:
    if job := connection.execute(_WITH_NAME.where(jobs.c.id == job_id)).first():
        return job
    raise NotFound(f"There is no job {quoted(job_id)}.")


def listing(
    connection: sa.Connection, window: Window, detector: str | None = None
) -> tuple[list[sa.Row[Any]], str | None]:
    query = _WITH_NAME.where(detectors.c.name == detector) if detector else _WITH_NAME
    return page(connection, query, jobs.c.id, window)


def count_by_status(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(jobs.c.status, sa.func.count()).group_by(jobs.c.status)
    return {status: count for status, count in connection.execute(query)}  # noqa: C416


def claim(connection: sa.Connection, job_id: str) -> sa.Row[Any] | None:
    """Take the job from whoever had it. None if it is over."""
    taken = jobs.update().where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))
    values = {
        "status": "running",
        "progress": 0,
        "attempts": jobs.c.attempts + 1,
        "started_at": now(),
    }
    return connection.execute(taken.values(values).returning(jobs)).first()


def _owned(job_id: str, attempt: int) -> tuple[sa.ColumnElement[bool], ...]:
    return jobs.c.id == job_id, jobs.c.status == "running", jobs.c.attempts == attempt


def is_owned(connection: sa.Connection, job_id: str, attempt: int) -> bool:
    return (
        connection.execute(sa.select(jobs.c.id).where(*_owned(job_id, attempt))).first() is not None
    )


def update(connection: sa.Connection, job_id: str, attempt: int, **values: Any) -> bool:
    """False if the job was cancelled, or another trainer took it over."""
    return bool(
        connection.execute(jobs.update().where(*_owned(job_id, attempt)).values(values)).rowcount
    )


def finish(
    connection: sa.Connection, job_id: str, attempt: int | None, status: str, **outcome: Any
) -> bool:
    """End the job and tell the webhooks. Without `attempt`, whoever has it."""
    unfinished = jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED)
    ending = jobs.update().where(*(unfinished if attempt is None else _owned(job_id, attempt)))
    if not connection.execute(ending.values(status=status, finished_at=now(), **outcome)).rowcount:
        return False
    job = get(connection, job_id)._mapping
    told = ("id", "detector", "status", "version", "activated", "reason", "error")
    webhooks.emit(connection, "job.ended", {name: job[name] for name in told})
    return True
