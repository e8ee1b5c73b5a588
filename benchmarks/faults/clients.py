"""Steady load. Each client notes what was acknowledged, to be looked for afterwards."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from benchmarks.faults.cluster import SERIES, TABLE, Cluster
from benchmarks.serving import workloads

COLUMNS, HISTORY = 6, 2_500
PROBE = workloads.records(5, COLUMNS, seed=7).to_dicts()


class Clients:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.stopping = threading.Event()
        self.uploads: dict[int, int] = {}
        self.labels: list[str] = []
        self.points: dict[int, tuple[dict[str, Any], float]] = {}
        self.jobs: list[str] = []
        self.scores: defaultdict[int, set[tuple[float, ...]]] = defaultdict(set)
        self.scored = 0
        self.violations: list[str] = []

    def all(self) -> list[Callable[[], None]]:
        pauses = {
            self._score: 0.02,
            self._upload_and_label: 0.3,
            self._stream: 0.05,
            self._train: 1,
        }
        return [partial(self._repeat, step, pause) for step, pause in pauses.items()]

    def _repeat(self, step: Callable[[int], None], pause: float) -> None:
        for turn in itertools.count():
            if self.stopping.wait(pause):
                return
            step(turn)

    def _send(self, turn: int, method: str, path: str, **options: Any) -> httpx.Response | None:
        """None unless it was acknowledged. Only an outage may stand in the way."""
        try:
            reply = self._cluster.apis[turn % 2].http.request(method, f"/v1{path}", **options)
        except httpx.TransportError:
            return None
        if not reply.is_success and reply.status_code != 503:
            self.violations.append(f"{path} answered {reply.status_code}: {reply.text}")
        return reply if reply.is_success else None

    def _until_acknowledged(self, turn: int, path: str, **options: Any) -> Any:
        for retry in range(600):
            if reply := self._send(turn + retry, "POST", path, **options):
                return reply.json()
            threading.Event().wait(0.1)
        raise TimeoutError(path)

    def _score(self, turn: int) -> None:
        restarts = self._cluster.restarts[turn % 2]
        if reply := self._send(turn, "POST", f"/detectors/{TABLE}/score", json=PROBE):
            self.scores[reply.json()["version"]].add(
                tuple(each["score"] for each in reply.json()["results"])
            )
            self.scored += 1
        elif restarts % 2 == 0 and restarts == self._cluster.restarts[turn % 2]:
            self.violations.append("a live API process failed to score")

    def _upload_and_label(self, turn: int) -> None:
        rows = workloads.records(10, COLUMNS, seed=100 + turn).to_dicts()
        headers = {"Idempotency-Key": str(turn)}
        upload = self._until_acknowledged(
            turn, f"/detectors/{TABLE}/records", json=rows, headers=headers
        )
        self.uploads[upload["upload_id"]] = upload["rows"]
        label = {"record_id": f"{upload['upload_id']}-1", "label": "normal"}
        self._until_acknowledged(turn, f"/detectors/{TABLE}/labels", json={"labels": [label]})
        self.labels.append(label["record_id"])

    def _stream(self, turn: int) -> None:
        [point] = workloads.points(HISTORY + turn, HISTORY + turn + 1).to_dicts()
        reply = self._until_acknowledged(turn, f"/detectors/{SERIES}/stream", json=[point])
        self.points[point["timestamp"]] = point, reply["results"][0]["score"]

    def _train(self, turn: int) -> None:
        """Keeps two jobs unfinished, so that one always waits for the other."""
        if listed := self._send(turn, "GET", "/jobs"):
            unfinished = sum(job["finished_at"] is None for job in listed.json()["items"])
            options = {"seed": turn, "activate": "always"}
            if unfinished < 2 and (
                job := self._send(turn, "POST", f"/detectors/{TABLE}/jobs", json=options)
            ):
                self.jobs.append(job.json()["id"])
