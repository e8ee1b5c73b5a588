"""10,000 series that each report a point a minute, all in one request."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

import numpy as np
import polars as pl

from benchmarks.service import Api, Deployment, deployment
from benchmarks.serving import workloads
from benchmarks.serving.meters import latencies_at, memory_mib, peak_of_children, poster, timed
from benchmarks.serving.workloads import FIRST_SECOND, Row

SERIES, HISTORY = 10_000, 1_000
_REQUESTS = 30
_PATH = "/detectors/fleet"


def fleet_points(series: range, minutes: range, channels: int = 1) -> pl.DataFrame:
    """Minute by minute. Each series has its own level, and one point in 10,000 is a spike."""
    random = np.random.default_rng([series.start, minutes.start])
    host, minute = np.tile(series, len(minutes)), np.repeat(minutes, len(series))
    values = random.normal(100 + host % 50, 2, (channels, len(host)))
    values[0] += 40 * (random.random(len(host)) < 1e-4)
    frame = pl.DataFrame({"host": host, "timestamp": FIRST_SECOND + 60 * minute})
    return frame.with_columns(
        pl.format("web-{}.eu", "host").alias("host"),
        *(pl.Series(f"metric_{each}", column.round(3)) for each, column in enumerate(values)),
    )


def as_json(points: pl.DataFrame) -> str:
    """With RFC 3339 times, as collectors send them."""
    stamps = pl.from_epoch("timestamp").dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    return points.with_columns(stamps).write_json()


def create_fleet(api: Api, name: str) -> None:
    api.post("/detectors", {"name": name, "kind": "timeseries", "series_column": "host"})


def _train(processes: Deployment, channels: int, labeled: bool) -> str:
    api, trainer = processes.serve("--no-trainer"), processes.start("trainer")
    workloads.load_series(api, "neighbour", 2_500)
    workloads.train(api, "neighbour")
    create_fleet(api, "fleet")
    for first in range(0, HISTORY, 100):
        points = fleet_points(range(SERIES), range(first, first + 100), channels)
        api.post_frame(f"{_PATH}/records", points)
    if labeled:
        spikes = (
            points.filter(pl.col("metric_0") > 170)
            .head(5)
            .select(series="host", start="timestamp", end="timestamp", label=pl.lit("anomaly"))
        )
        api.post(f"{_PATH}/labels", {"labels": spikes.to_dicts()})
    with peak_of_children(trainer.pid) as peak:
        seconds = timed(lambda: api.train("fleet", activate="always"))
    if not api.get(_PATH)["active_version"]:
        raise RuntimeError(api.get("/jobs"))
    api.train("fleet", activate="never", seed=1)
    for process in processes.processes:
        process.terminate()
        process.wait()
    return f"{seconds:.0f} s, {peak[0]:,} MiB"


def fleet(
    database: str, url: str | None, channels: int = 1, labeled: bool = False
) -> Iterator[Row]:
    kind = f"{channels} channel{'s' * (channels > 1)}, {'labeled' if labeled else 'no labels'}"
    case = f"{kind}, {database}"
    minutes = count(HISTORY)

    def bodies(series: range, requests: list[int]) -> list[str]:
        return [as_json(fleet_points(series, range(each, each + 1), channels)) for each in requests]

    def send(api: Api, requests: int = 1) -> float:
        prepared = bodies(range(SERIES), list(islice(minutes, requests)))
        with poster(f"{api.url}/v1{_PATH}/stream") as post:
            return timed(lambda: list(map(post, prepared)))

    with deployment(url) as processes, ThreadPoolExecutor(2) as pool:
        yield (
            f"A job on 10,000 series of 1,000 points, {case}",
            _train(processes, channels, labeled),
        )
        api, stop = processes.serve("--no-trainer"), threading.Event()
        beside = [json.dumps([each]) for each in workloads.points(2_500, 6_000).to_dicts()]
        neighbour = pool.submit(
            latencies_at, 20, f"{api.url}/v1/detectors/neighbour/stream", beside, stop
        )
        firsts = [send(api)]
        api.post(f"{_PATH}/versions/2/activate")
        firsts.append(send(api))
        api.send("PUT", f"{_PATH}/threshold", json={"false_alarm_rate": 1e-4})
        firsts.append(send(api))
        stop.set()
        median, worst = np.quantile(neighbour.result(), [0.5, 1])
        yield (
            f"The first request after a start, a new version, a new threshold, {case}",
            "{:.1f}, {:.1f}, {:.1f} s".format(*firsts)
            + f"; another detector meanwhile: median {median:.0f} ms, worst {worst:.0f} ms",
        )
        rate = SERIES * _REQUESTS / send(api, _REQUESTS)
        memory = memory_mib(processes.processes[-1].pid, "VmHWM")
        yield f"Later requests, {case}", f"{rate:,.0f} points a second; peak {memory:,} MiB"
        if not url:
            return
        apis = api, processes.serve("--no-trainer")
        halves = range(SERIES // 2), range(SERIES // 2, SERIES)
        with (
            poster(f"{apis[0].url}/v1{_PATH}/stream") as one,
            poster(f"{apis[1].url}/v1{_PATH}/stream") as two,
        ):
            for requests in (1, _REQUESTS):
                times = list(islice(minutes, requests))
                work = [
                    partial(_post_all, post, bodies(half, times))
                    for post, half in zip((one, two), halves, strict=True)
                ]
                seconds = timed(partial(_side_by_side, pool, work))
        yield (
            f"Two processes with half of the series each, {case}",
            f"{SERIES * _REQUESTS / seconds:,.0f} points a second",
        )
        taking_turns = [send(apis[turn % 2]) for turn in range(12)]
        yield (
            f"Two processes that take turns at all series, {case}",
            f"{SERIES / np.mean(taking_turns[4:]):,.0f} points a second",
        )


def _post_all(post: Callable[[str], None], bodies: list[str]) -> None:
    for body in bodies:
        post(body)


def _side_by_side(pool: ThreadPoolExecutor, work: Sequence[Callable[[], None]]) -> None:
    for running in [pool.submit(each) for each in work]:
        running.result()
