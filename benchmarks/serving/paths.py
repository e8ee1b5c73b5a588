"""Arrow batches, streams, scoring beside heavy work, and memory."""

import io
import json
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl

from benchmarks.service import Api, deployment
from benchmarks.serving import workloads
from benchmarks.serving.meters import cpu_seconds, latencies_at, memory_mib, poster, timed
from benchmarks.serving.workloads import Row

_ARROW = "application/vnd.apache.arrow.stream"
_BATCH_ROWS, _STREAMED, _DETECTORS = 100_000, 3_000, 20


def _bodies(frame: pl.DataFrame) -> list[str]:
    return [json.dumps([record]) for record in frame.to_dicts()]


def batches() -> Iterator[Row]:
    with deployment() as processes:
        api, pid = processes.serve(), processes.processes[0].pid
        workloads.load_table(api, "table", 5_000, 21)
        workloads.load_series(api, "series", 10_000)
        frames = {
            "table": workloads.records(_BATCH_ROWS, 21, 2),
            "series": workloads.points(0, _BATCH_ROWS),
        }
        for name, frame in frames.items():
            workloads.train(api, name)
            headers, body = (
                {"Content-Type": _ARROW, "Accept": _ARROW},
                frame.write_ipc_stream(None).getvalue(),
            )
            score = partial(
                api.send, "POST", f"/detectors/{name}/score", content=body, headers=headers
            )
            score()
            before, seconds = cpu_seconds(pid), timed(score, 5)
            per_cpu_second = 5 * _BATCH_ROWS / (cpu_seconds(pid) - before)
            yield (
                f"100,000 rows of Arrow, {name}",
                f"{per_cpu_second:,.0f} rows per CPU second, {seconds:.2f} s",
            )


def stream(database: str, url: str | None) -> Iterator[Row]:
    with deployment(url) as processes:
        api = processes.serve()
        workloads.load_series(api, "series", 10_000)
        workloads.train(api, "series")
        bodies = _bodies(workloads.points(10_000, 10_000 + _STREAMED))
        with poster(f"{api.url}/v1/detectors/series/stream") as post:
            seconds = timed(lambda: list(map(post, bodies)))
    yield f"One streamed point at a time, {database}", f"{_STREAMED / seconds:,.0f} a second"


def under_strain(database: str, url: str | None) -> Iterator[Row]:
    big = io.BytesIO()
    workloads.records(1_000_000, 20, seed=3).write_csv(big)
    with deployment(url) as processes, ThreadPoolExecutor(1) as pool:
        api, stop = processes.serve(), threading.Event()
        for name in ("table", "busy"):
            workloads.load_table(api, name, 5_000, 21)
        workloads.train(api, "table")
        api.post("/detectors", {"name": "big"})
        bodies = _bodies(workloads.records(1_000, 21, seed=2))
        measuring = pool.submit(
            latencies_at, 200, f"{api.url}/v1/detectors/table/score", bodies, stop
        )
        try:
            job = api.post("/detectors/busy/jobs", {"dads": {"steps": 3_000}})
            for _ in range(2):
                big.seek(0)
                api.send(
                    "POST",
                    "/detectors/big/records",
                    content=big,
                    headers={"Content-Type": "text/csv"},
                )
            api.post(f"/jobs/{job['id']}/cancel")
        finally:
            stop.set()
    median, p99, worst = np.quantile(measuring.result(), [0.5, 0.99, 1])
    yield (
        f"200 requests/s while a job trains and 1,000,000 rows upload, {database}",
        f"median {median:.1f} ms, p99 {p99:.1f} ms, worst {worst:.0f} ms",
    )


def memory() -> Iterator[Row]:
    with deployment() as processes:
        api = processes.serve()
        for index in range(_DETECTORS):
            workloads.load_table(api, f"table-{index}", 5_000, 21, seed=index)
            workloads.train(api, f"table-{index}")
        fresh = processes.serve("--no-trainer")
        for each in (api, fresh):
            _score_with_all(each)
        worked, only_scored = (memory_mib(process.pid) for process in processes.processes)
    yield (
        "An API process with 20 detectors",
        f"{only_scored} MiB; {worked} MiB if it also took their uploads",
    )


def _score_with_all(api: Api) -> None:
    for index in range(_DETECTORS):
        api.post(f"/detectors/table-{index}/score", workloads.records(100, 21, seed=2).to_dicts())
