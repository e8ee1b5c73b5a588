"""Prometheus metrics. All API processes write to one folder, where the counts add up."""

from collections.abc import Iterator
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from store import detectors, jobs, trainers
from store.db.connection import Database, Unavailable

_requests = Counter("anomalyd_requests", "HTTP requests.", ["method", "route", "status"])
_seconds = Histogram(
    "anomalyd_request_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
)
_scored = Counter("anomalyd_scored_records", "Records and points scored.", ["detector"])
_flagged = Counter("anomalyd_flagged_records", "Records and points flagged.", ["detector"])
dropped_flagged = Counter(
    "anomalyd_dropped_flagged_records", "Flagged records that a full buffer left out."
)


@cache
def _of_route(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _seconds.labels(method, route)


@cache
def _of_detector(name: str) -> tuple[Counter, Counter]:
    return _scored.labels(name), _flagged.labels(name)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    requests, durations = _of_route(method, route, status)
    requests.inc()
    durations.observe(seconds)


def count_scored(detector: str, records: int, flagged: int) -> None:
    all_scored, all_flagged = _of_detector(detector)
    all_scored.inc(records)
    if flagged:
        all_flagged.inc(flagged)


class _StoredState(Collector):
    def __init__(self, database: Database, trainer_timeout: float) -> None:
        self._database, self._trainer_timeout = database, trainer_timeout

    def collect(self) -> Iterator[Metric]:
        try:
            gauges = list(self._gauges())
        except Unavailable:
            gauges = []
        yield GaugeMetricFamily(
            "anomalyd_database_up", "Whether the database answers.", bool(gauges)
        )
        yield from gauges

    def _gauges(self) -> Iterator[Metric]:
        by_status = GaugeMetricFamily("anomalyd_jobs", "Training jobs.", labels=["status"])
        active = GaugeMetricFamily(
            "anomalyd_active_version", "0 before the first.", labels=["detector"]
        )
        with self._database.read() as connection:
            counts = jobs.count_by_status(connection)
            living = trainers.alive(connection, self._trainer_timeout)
            for name, version in detectors.active_versions(connection):
                active.add_metric([name], version or 0)
        for status in get_args(jobs.Status):
            by_status.add_metric([status], counts.get(status, 0))
        yield from (
            by_status,
            active,
            GaugeMetricFamily("anomalyd_trainers", "Live trainers.", len(living)),
        )


def exposition(database: Database, trainer_timeout: float) -> bytes:
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    registry.register(_StoredState(database, trainer_timeout))
    return generate_latest(registry)
