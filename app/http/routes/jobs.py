from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import Body
from pydantic import BaseModel, Field

from app.http.routes.common import Page, Paged, TheCaller, TheService, router_for
from app.service import Service
from models.errors import BadInput, Conflict, Notice
from models.options import TrainingOptions
from store import detectors, jobs, trainers
from store.history import totals

router = router_for("jobs")

_NO_TRAINER = Notice(
    "no_trainer", "No trainer is running, so the job waits. Start `anomalyd trainer`."
)


class JobOut(BaseModel):
    id: str
    detector: str
    status: jobs.Status
    progress: float = Field(description="From 0 to 1.")
    version: int | None
    activated: bool | None
    reason: str | None = Field(description="Why the version was not activated, or the job waits.")
    warnings: list[Notice]
    error: str | None
    options: dict[str, Any]
    author: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


def _shown(service: Service, connection: sa.Connection, job: sa.Row[Any]) -> JobOut:
    shown = JobOut(**job._asdict())
    if job.status in jobs.UNFINISHED and not trainers.alive(
        connection, service.settings.trainer_timeout
    ):
        shown.reason, shown.warnings = _NO_TRAINER.detail, [_NO_TRAINER]
    return shown


def _serve_what_succeeded(service: Service, shown: list[JobOut]) -> None:
    """Whoever hears of a new active version must get it with their next request."""
    for name in {job.detector for job in shown if job.activated}:
        service.registry.refresh(name)


@router.post("/detectors/{name}/jobs", status_code=202)
def start_job(
    name: str,
    service: TheService,
    caller: TheCaller,
    options: Annotated[TrainingOptions | None, Body()] = None,
) -> JobOut:
    """Train a new version on what the detector holds when the job starts."""
    with service.database.read() as connection:
        if not totals.counts(connection, detectors.get(connection, name).id).records:
            raise BadInput("The detector has no records to train on. Upload some first.")
    with service.database.write() as connection:
        detector = detectors.get(connection, name, lock=True)
        job_id = jobs.create(connection, detector.id, options or TrainingOptions(), caller.author)
        return _shown(service, connection, jobs.get(connection, job_id))


@router.get("/jobs")
def list_jobs(service: TheService, window: Paged, detector: str | None = None) -> Page[JobOut]:
    """Newest first."""
    with service.database.read() as connection:
        found, cursor = jobs.listing(connection, window, detector)
        shown = [_shown(service, connection, job) for job in found]
    _serve_what_succeeded(service, shown)
    return Page(items=shown, next_cursor=cursor)


@router.get("/jobs/{job_id}")
def get_job(job_id: str, service: TheService) -> JobOut:
    with service.database.read() as connection:
        shown = _shown(service, connection, jobs.get(connection, job_id))
    _serve_what_succeeded(service, [shown])
    return shown


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: str, service: TheService) -> JobOut:
    with service.database.write() as connection:
        jobs.finish(connection, job_id, None, "cancelled")
        job = jobs.get(connection, job_id)
        if job.status != "cancelled":
            raise Conflict(f"The job has {job.status} already.")
        return _shown(service, connection, job)
