"""What trainers do unasked: start the jobs that are due, and drop what is past its retention."""

from contextlib import suppress
from datetime import timedelta

from dbos import DBOS

from models.errors import NotFound
from store import detectors, retention, schedule
from store.db.connection import Database
from store.db.tables import now

_KEEP_FINISHED_WORK = timedelta(days=7)


def start_due_jobs(database: Database) -> None:
    with database.read() as connection:
        due = [each for each in schedule.automated(connection) if schedule.cause(connection, each)]
    for detector in due:
        with database.turn(detector.id) as turn:
            schedule.start_if_due(turn, detector.id)


def apply_retention(database: Database) -> None:
    with database.read() as connection:
        ids = [detector_id for detector_id, _ in detectors.revisions(connection).values()]
    for detector_id in ids:
        with suppress(NotFound):
            retention.apply(database, detector_id, now())
    finished = DBOS.list_workflows(
        status=["SUCCESS", "ERROR"],
        end_time=(now() - _KEEP_FINISHED_WORK).isoformat(),
        limit=5_000,
        load_input=False,
        load_output=False,
    )
    if finished:
        DBOS.delete_workflows([each.workflow_id for each in finished])
