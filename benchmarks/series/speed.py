"""How fast the service scores a long table."""

import time

import numpy as np
import polars as pl

from benchmarks.series.detectors import DETECTOR
from benchmarks.series.protocols import Case
from benchmarks.service import PARQUET, Api, parquet

_POINTS = 200_000
_REPEATS = 5


def points_per_second(api: Api, case: Case) -> float:
    """For a detector trained on `case`: Parquet in, JSON out, on the client's clock."""
    series = case.points.filter(pl.col("series") == pl.col("series").first())
    position = np.arange(_POINTS)
    table = series[position % len(series)].with_columns(timestamp=series["timestamp"][0] + position)
    body = parquet(table)
    seconds = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        api.send("POST", f"{DETECTOR}/score", content=body, headers=PARQUET)
        seconds.append(time.perf_counter() - started)
    return _POINTS / float(np.median(seconds))
