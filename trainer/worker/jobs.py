"""See one job through to its end, whatever happens to the process that trains."""

import logging
from functools import partial

from dbos import DBOS

from store import jobs
from store.db.connection import Database, Unavailable
from store.db.outages import write_patiently
from trainer.worker.child import Child

log = logging.getLogger("anomalyd.trainer")

MAX_ATTEMPTS = 5
_TRAINER_DIED = "Its trainer stopped each time, as happens when memory runs out."


def see_through(database: Database, child: Child, job_id: str) -> None:
    with child.lock:
        _attempt_until_over(database, child, job_id)


def _attempt_until_over(database: Database, child: Child, job_id: str) -> None:
    claim = partial(jobs.claim, job_id=job_id)
    while _assigned_to_us(job_id) and (job := write_patiently(database, claim)):
        ours = {"job_id": job_id, "attempt": job.attempts}
        if job.attempts > MAX_ATTEMPTS:
            error = f"Training crashed {MAX_ATTEMPTS} times. {job.error or _TRAINER_DIED}"
            write_patiently(database, partial(jobs.finish, **ours, status="failed", error=error))
            return
        log.info("job started", extra={"fields": ours})
        crash = child.train(job_id, job.attempts, partial(_still_ours, database, **ours))
        log.info("job crashed" if crash else "job ended", extra={"fields": ours})
        if crash:
            write_patiently(database, partial(jobs.update, **ours, error=crash))


def _assigned_to_us(job_id: str) -> bool:
    """A trainer that was frozen finds here that its job has moved on."""
    work = DBOS.get_workflow_status(job_id)
    return work is not None and work.status == "PENDING" and work.executor_id == DBOS.executor_id


def _still_ours(database: Database, job_id: str, attempt: int) -> bool:
    try:
        with database.read() as connection:
            return jobs.is_owned(connection, job_id, attempt)
    except Unavailable:
        return True
