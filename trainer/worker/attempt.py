"""One attempt at a job: take a snapshot, train, publish."""

import logging
import time
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import sqlalchemy as sa

from models.checkpoint import archive
from models.errors import BrokenCheckpoint, NotFound, Refusal
from models.monitoring.evaluation import Report
from models.options import TrainingOptions
from store import detectors, jobs, labels, snapshot, versions
from store.db.connection import Database, Unavailable
from store.db.outages import write_patiently
from store.detectors import Detector
from store.logs import configure_logging
from store.settings import Settings
from trainer.fit import Progress
from trainer.pipeline.activation import Incumbent
from trainer.pipeline.run import Trained, train

log = logging.getLogger("anomalyd.trainer")

_PROGRESS_SECONDS = 0.3


class Attempts:
    def __init__(self) -> None:
        settings = Settings()
        configure_logging(settings.log_level)
        self._database = Database(settings.resolve_database_url())

    def run(self, job_id: str, attempt: int) -> str | None:
        """Returns what went wrong, if another attempt may do better."""
        try:
            self._train(job_id, attempt)
        except Refusal as refusal:
            fail = partial(jobs.finish, job_id=job_id, attempt=attempt, status="failed")
            write_patiently(self._database, partial(fail, error=str(refusal)))
        except Exception as error:
            log.exception("training raised", extra={"fields": {"job_id": job_id}})
            return f"{type(error).__name__}: {error}"[:500].replace("\0", "")
        return None

    def _train(self, job_id: str, attempt: int) -> None:
        with self._database.read() as connection:
            job = jobs.get(connection, job_id)
            detector = detectors.get(connection, job.detector_id)
            data = snapshot.take(connection, detector)
            last_label_id = labels.last_id(connection, detector.id)
            incumbent = _incumbent(connection, detector)
        options = TrainingOptions(**job.options)
        trained = train(data, options, incumbent, self._reporter(job_id, attempt))
        publish = partial(_publish, job=job, attempt=attempt, last_label_id=last_label_id)
        write_patiently(self._database, partial(publish, trained=trained))

    def _reporter(self, job_id: str, attempt: int) -> Progress:
        due = 0.0

        def report(done: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                with suppress(*Unavailable), self._database.write() as connection:
                    jobs.update(connection, job_id, attempt, progress=round(done, 3))
                due = time.monotonic() + _PROGRESS_SECONDS

        return report


def _incumbent(connection: sa.Connection, detector: Detector) -> Incumbent | None:
    if (number := detector.active_version) is None:
        return None
    with suppress(BrokenCheckpoint, NotFound):
        version = versions.get(connection, detector.id, number)
        model = archive.load(versions.checkpoint(connection, detector.id, number))
        return Incumbent(
            number, model, msgspec.convert(version.report, Report), version.last_label_id
        )
    return None


def _publish(
    connection: sa.Connection, job: sa.Row[Any], attempt: int, last_label_id: int, trained: Trained
) -> None:
    """All in one transaction, and only if the job is still this attempt's."""
    detector = detectors.get(connection, job.detector_id, lock=True)
    if not jobs.update(connection, job.id, attempt, progress=1):
        return
    number = versions.add(
        connection,
        detector,
        trained.to_review,
        job_id=job.id,
        last_label_id=last_label_id,
        context_points=trained.model.context_points,
        options=job.options,
        columns=trained.model.manifest.columns,
        report=trained.report,
        checkpoint=trained.checkpoint,
    )
    declined = (
        "The job asked not to activate it." if job.options.get("activate") == "never" else None
    )
    reason = declined or trained.objection
    if reason is None:
        versions.activate(connection, detector, number, job.author)
    versions.prune(connection, detectors.get(connection, detector.id))
    outcome = {"version": number, "activated": reason is None, "reason": reason, "error": None}
    jobs.finish(connection, job.id, attempt, "succeeded", warnings=trained.notices, **outcome)
