"""Time and memory of training on a fleet: `python -m benchmarks.series.fleet`."""

import resource
import sys
import time
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from models.arrays import ANOMALY
from trainer.series import Run, fit

_EVENT_POINTS = 50
# The unit of `ru_maxrss`, in bytes.
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def made_up_fleet(series: int, points: int, channels: int, events: int) -> list[Run]:
    """Noisy cycles. One series in 100 has a fault, and the first `events` of those are labeled."""
    rng, runs = np.random.default_rng(0), []
    for number in range(series):
        level, period = rng.uniform(20, 200, (2, channels))
        values = level + 2 * np.sin(2 * np.pi * np.arange(points)[:, None] / period)
        values += rng.normal(0, 0.3, values.shape)
        labels = np.zeros(points, np.int8)
        if number % 100 == 0:
            fault = slice(points // 2, points // 2 + _EVENT_POINTS)
            values[fault, 0] += 10
            labels[fault] = ANOMALY * (number // 100 < events)
        runs.append(Run(f"series-{number}", values, labels))
    return runs


def main(
    series: int = 10_000,
    points: int = 1_000,
    channels: int = 1,
    events: Annotated[int, typer.Option(help="How many faults are labeled.")] = 0,
) -> None:
    runs = made_up_fleet(series, points, channels, events)
    before = _peak_gigabytes()
    started, started_cpu = time.perf_counter(), time.process_time()
    with threadpool_limits(1):
        fit(runs)
    seconds, cpu = time.perf_counter() - started, time.process_time() - started_cpu
    print(f"{seconds:.1f} s, {cpu:.1f} s of CPU")
    print(f"Peak memory {_peak_gigabytes():.2f} GB, of which libraries and data {before:.2f} GB")


def _peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / 1e9


if __name__ == "__main__":
    typer.run(main)
