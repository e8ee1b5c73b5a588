"""Inject faults, then compare what was acknowledged with what is there."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks.faults.clients import COLUMNS, HISTORY, PROBE, Clients
from benchmarks.faults.cluster import SERIES, TABLE, TRAINER_TIMEOUT, Cluster
from benchmarks.postgres import running_postgres
from benchmarks.service import Api, deployment, eventually
from benchmarks.serving import workloads


@dataclass(frozen=True)
class Outcome:
    done: dict[str, int]
    violations: list[str]


def run_trial(count: int, seed: int, announce: Callable[[str], None] = lambda _: None) -> Outcome:
    """Every kind of fault comes once before any comes again."""
    chance = random.Random(seed)
    with (
        running_postgres() as postgres,
        deployment(postgres.new_database(), trainer_timeout=TRAINER_TIMEOUT) as processes,
    ):
        cluster = Cluster(processes, postgres, seed)
        api, clients, kinds = cluster.apis[0], Clients(cluster), cluster.faults()
        _prepare(api)
        eventually(
            lambda: all(
                each.http.get("/readyz").json()["loaded_detectors"] == 2 for each in cluster.apis
            )
        )
        faults = [fault for _ in range(count) for fault in chance.sample(kinds, len(kinds))][:count]
        with ThreadPoolExecutor(4) as pool:
            running = [pool.submit(client) for client in clients.all()]
            try:
                for fault in faults:
                    time.sleep(chance.uniform(0.5, 4))
                    announce(fault.__name__)
                    fault()
            finally:
                clients.stopping.set()
        for client in running:
            client.result()
        eventually(lambda: _all_jobs_ended(api), seconds=180)
        violations = [*clients.violations, *_lost(api, clients), *_mismatches(api, clients)]
        statuses = Counter(
            f"jobs {job['status']}" for job in api.get("/jobs", limit=10_000)["items"]
        )
    done = {
        "uploads": len(clients.uploads),
        "labels": len(clients.labels),
        "points": len(clients.points),
    }
    return Outcome({"faults": count, "scored": clients.scored, **done, **statuses}, violations)


def _prepare(api: Api) -> None:
    workloads.load_table(api, TABLE, 500, COLUMNS)
    workloads.load_series(api, SERIES, HISTORY)
    api.send("PATCH", f"/detectors/{TABLE}", json={"keep_versions": 10_000})
    for name in (TABLE, SERIES, TABLE):
        api.train(name, activate="always")


def _all_jobs_ended(api: Api) -> bool:
    reply = api.http.get("/v1/jobs", params={"limit": 10_000})
    return reply.is_success and all(job["finished_at"] for job in reply.json()["items"])


def _lost(api: Api, clients: Clients) -> Iterator[str]:
    def every(route: str) -> list[dict]:
        return api.get(route, limit=10_000)["items"]

    stored = {each["upload_id"]: each["rows"] for each in every(f"/detectors/{TABLE}/uploads")[:-2]}
    if stored != clients.uploads:
        yield f"uploads lost or doubled: {set(stored) ^ set(clients.uploads)}"
    if lost := set(clients.labels) - {
        each["record_id"] for each in every(f"/detectors/{TABLE}/labels")
    }:
        yield f"labels lost: {lost}"
    if (found := api.get(f"/detectors/{SERIES}")["counts"]["records"]) != HISTORY + len(
        clients.points
    ):
        yield f"{found - HISTORY} points are stored, of {len(clients.points)}"
    jobs = {job["id"]: job for job in every("/jobs") if job["detector"] == TABLE}
    if lost := set(clients.jobs) - set(jobs):
        yield f"jobs lost: {lost}"
    published = sorted(each["job_id"] for each in every(f"/detectors/{TABLE}/versions"))
    if published != sorted(job["id"] for job in jobs.values() if job["status"] == "succeeded"):
        yield "the versions are not one for each job that succeeded"
    yield from (
        job["error"]
        for job in jobs.values()
        if job["status"] == "failed" and "crashed" not in job["error"]
    )


def _mismatches(api: Api, clients: Clients) -> Iterator[str]:
    for version, seen in clients.scores.items():
        reply = api.http.post(
            f"/v1/detectors/{TABLE}/score", json=PROBE, params={"version": version}
        )
        # A version that was corrupted since cannot be asked again.
        asked = (
            {tuple(each["score"] for each in reply.json()["results"])}
            if reply.is_success
            else set()
        )
        if len(seen | asked) > 1:
            yield f"replies that name version {version} differ"
    points, streamed = zip(*clients.points.values(), strict=True)
    whole = [*workloads.points(0, HISTORY).to_dicts(), *points]
    batch = [each["score"] for each in api.post(f"/detectors/{SERIES}/score", whole)["results"]]
    if not np.allclose(batch[HISTORY:], streamed, rtol=0, atol=1e-5):
        yield "streamed scores differ from those of an uninterrupted run"
