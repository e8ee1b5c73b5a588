"""DBOS does not notice a dead trainer, so trainers watch each other's heartbeats."""

import logging
import socket
import time

from dbos import DBOS

from store import trainers
from store.db.connection import Database

log = logging.getLogger("anomalyd.trainer")


class Liveness:
    def __init__(self, database: Database, trainer_id: str, timeout: float) -> None:
        self._database, self._id, self._timeout = database, trainer_id, timeout
        self._last_beat = self._may_judge_from = time.monotonic()

    def beat(self) -> None:
        with self._database.write() as connection:
            trainers.beat(connection, self._id, socket.gethostname())
        now = time.monotonic()
        # If we could not write for a while, the others may not have been able to either.
        if now - self._last_beat > self._timeout / 2:
            self._may_judge_from = now + self._timeout
        self._last_beat = now

    def watch(self) -> None:
        """Beat, and put the work of silent trainers back on the queues."""
        self.beat()
        if time.monotonic() < self._may_judge_from:
            return
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self._database.write() as connection:
            living = [self._id, *trainers.alive(connection, self._timeout)]
            trainers.forget_all_but(connection, living)
        if dead := sorted({each.executor_id for each in pending if each.executor_id} - set(living)):
            log.warning("taking over from silent trainers", extra={"fields": {"trainers": dead}})
            DBOS.recover_workflows(dead)
