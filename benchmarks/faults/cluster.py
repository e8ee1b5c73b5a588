"""Two API processes and two trainers on PostgreSQL, and the faults that befall them."""

import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import psutil
import psycopg

from benchmarks.postgres import Postgres
from benchmarks.service import Api, Deployment, eventually, free_port

TRAINER_TIMEOUT = 3
TABLE, SERIES = "table", "series"


class Cluster:
    def __init__(self, processes: Deployment, postgres: Postgres, seed: int) -> None:
        self._processes, self._postgres, self._random = processes, postgres, random.Random(seed)
        self._trainers = [processes.start("trainer") for _ in range(2)]
        self._ports = [free_port(), free_port()]
        self._servers: dict[int, subprocess.Popen[bytes]] = {}
        self.apis = [self._serve(index) for index in range(2)]
        self.restarts = [0, 0]
        """Per API process; odd while it is down."""

    def _serve(self, index: int) -> Api:
        api = self._processes.serve("--no-trainer", port=self._ports[index])
        self._servers[index] = self._processes.processes[-1]
        return api

    def database(self) -> psycopg.Connection:
        return psycopg.connect(self._processes.environment["ANOMALYD_DATABASE_URL"])

    def faults(self) -> list[Callable[[], None]]:
        return [
            self.kill_api,
            self.kill_trainer,
            self.kill_training_process,
            self.freeze_trainer,
            self.restart_database,
            self.corrupt_checkpoint,
            self.swap_version,
        ]

    def kill_api(self) -> None:
        index = self._random.randrange(2)
        self.restarts[index] += 1
        self._servers[index].kill()
        self._servers[index].wait()
        self._serve(index)
        self.restarts[index] += 1

    def kill_trainer(self) -> None:
        index = self._random.randrange(2)
        self._trainers[index].kill()
        self._trainers[index] = self._processes.start("trainer")

    def kill_training_process(self) -> None:
        for child in psutil.Process(self._random.choice(self._trainers).pid).children():
            with suppress(psutil.NoSuchProcess):
                if "spawn_main" in " ".join(child.cmdline()):
                    child.kill()

    def freeze_trainer(self) -> None:
        group = self._random.choice(self._trainers).pid
        os.killpg(group, signal.SIGSTOP)
        time.sleep(self._random.uniform(0.5, 2) * TRAINER_TIMEOUT)
        os.killpg(group, signal.SIGCONT)

    def restart_database(self) -> None:
        self._postgres.crash()
        time.sleep(self._random.uniform(0, 3))
        self._postgres.start()
        for api in self.apis:
            eventually(lambda: api.http.get("/readyz").json()["database"])  # noqa: B023
        # A trainer that could not reach the database as it started exits; compose restarts it.
        self._trainers = [
            each if each.poll() is None else self._processes.start("trainer")
            for each in self._trainers
        ]

    def corrupt_checkpoint(self) -> None:
        """Any but the first, and it is made active as if the damage had come afterwards."""
        with self.database() as connection:
            connection.execute(
                """WITH broken AS (
                    UPDATE versions SET checkpoint = overlay(checkpoint PLACING 'rot' FROM %s)
                    WHERE id = (SELECT max(id) FROM versions WHERE number > 1)
                    RETURNING detector_id, number)
                UPDATE detectors SET active_version = number, revision = revision + 1
                FROM broken WHERE id = detector_id""",
                [self._random.randrange(100, 5_000)],
            )

    def swap_version(self) -> None:
        http = self._random.choice(self.apis).http
        versions = eventually(
            lambda: http.get(f"/v1/detectors/{TABLE}/versions").json().get("items")
        )
        http.post(
            f"/v1/detectors/{TABLE}/versions/{self._random.choice(versions)['version']}/activate"
        )
