"""The trainer process."""

import logging
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from dbos import DBOS, DBOSPortableJSONSerializer

from store import trainers
from store.db import queue
from store.db.connection import Database, Unavailable
from store.db.outages import repeat
from store.db.queue import time_ordered_id
from store.logs import configure_logging
from store.settings import Settings
from trainer.worker import housekeeping
from trainer.worker.child import Child
from trainer.worker.delivery import deliver
from trainer.worker.jobs import see_through
from trainer.worker.liveness import Liveness

log = logging.getLogger("anomalyd.trainer")

_POLL_SECONDS = 0.25
# Our own count of attempts ends a job that keeps crashing, and says why.
_RECOVERIES = 1_000


def main() -> None:
    settings = Settings()
    configure_logging(settings.log_level)
    database, child = Database(settings.resolve_database_url()), Child()
    trainer_id, stopping = f"{socket.gethostname()}-{time_ordered_id()}", threading.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stopping.set())
    if "--supervised" in sys.argv:
        threading.Thread(target=_wait_for_supervisor, args=(stopping,), daemon=True).start()

    liveness = Liveness(database, trainer_id, settings.trainer_timeout)
    liveness.beat()
    _launch(database, child, trainer_id, settings.trainer_timeout)
    repeat(liveness.watch, settings.trainer_timeout / 6, stopping)
    repeat(lambda: housekeeping.start_due_jobs(database), 1, stopping)
    repeat(lambda: housekeeping.apply_retention(database), 300, stopping)
    log.info("trainer ready", extra={"fields": {"trainer": trainer_id}})

    stopping.wait()
    # Without a heartbeat, the job in hand is taken over at once.
    with suppress(*Unavailable), database.write() as connection:
        trainers.forget(connection, trainer_id)
    os._exit(0)


def _wait_for_supervisor(stopping: threading.Event) -> None:
    """Its end of our standard input closes however it dies."""
    os.read(0, 1)
    stopping.set()


def _launch(database: Database, child: Child, trainer_id: str, timeout: float) -> None:
    DBOS(
        config={
            "name": queue.APPLICATION,
            "application_version": queue.APPLICATION_VERSION,
            "executor_id": trainer_id,
            "system_database_url": database.url,
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": 5,
            # A trainer that freezes while it holds a queue's lock must not stall the others.
            "sys_db_idle_transaction_timeout_sec": timeout,
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=queue.TRAINING, max_recovery_attempts=_RECOVERIES)
    def training(job_id: str) -> None:
        DBOS.run_step(None, see_through, database, child, job_id)

    @DBOS.workflow(name=queue.DELIVERY, max_recovery_attempts=_RECOVERIES)
    def delivery(webhook_id: int, message_id: str, body: str, attempt: int) -> None:
        DBOS.run_step(None, deliver, database, webhook_id, message_id, body, attempt)

    DBOS.launch()
    DBOS.register_queue(
        queue.TRAINING,
        worker_concurrency=1,
        partition_concurrency=1,
        polling_interval_sec=_POLL_SECONDS,
    )
    DBOS.register_queue(
        queue.DELIVERY, worker_concurrency=16, polling_interval_sec=2 * _POLL_SECONDS
    )
