"""How fast the service scores a long table."""

import numpy as np
import polars as pl
import psutil

from benchmarks.series.detectors import DETECTOR
from benchmarks.series.protocols import Case
from benchmarks.service import PARQUET, Api, parquet

_VALUES = 1_000_000
_MOST_POINTS = 200_000
_REPEATS = 5


def points_per_cpu_second(api: Api, server_pid: int, case: Case) -> float:
    """For a detector trained on `case`: Parquet in, JSON out, by the server's CPU time."""
    series = case.points.filter(pl.col("series") == pl.col("series").first())
    position, times = (
        np.arange(min(_MOST_POINTS, _VALUES // (series.width - 2))),
        series["timestamp"],
    )
    later = times[0] + position * (times[1] - times[0])
    body = parquet(series[position % len(series)].with_columns(timestamp=later))
    server = psutil.Process(server_pid)
    before = sum(server.cpu_times()[:2])
    for _ in range(_REPEATS):
        api.send("POST", f"{DETECTOR}/score", content=body, headers=PARQUET)
    return _REPEATS * len(position) / (sum(server.cpu_times()[:2]) - before)
