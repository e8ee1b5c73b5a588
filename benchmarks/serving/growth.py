"""Whether everyday calls slow down as a detector fills."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.service import Api, deployment
from benchmarks.serving import workloads
from benchmarks.serving.fleet import create_fleet, fleet_points
from benchmarks.serving.meters import cpu_seconds, poster, timed
from benchmarks.serving.workloads import FIRST_SECOND, Row

_REPEATS = 41
_PLOTTED = 1_000
_PER_REQUEST = 100_000


class _Filled(NamedTuple):
    name: str
    series: int
    seconds: int


def growth(database: str, url: str | None) -> Iterator[Row]:
    ways: dict[str, tuple[Callable[[Api, _Filled], None], _Filled, _Filled]] = {
        "10,000 uploads": (_by_uploads, _Filled("few", 1, 1_000), _Filled("many", 1, 100_000)),
        "10,000,000 points of one series": (
            _by_stream,
            _Filled("short", 1, 100_000),
            _Filled("long", 1, 10_000_000),
        ),
        "10,000,000 points of 10,000 series": (
            _by_stream,
            _Filled("narrow", 100, 1_000),
            _Filled("wide", 10_000, 1_000),
        ),
    }
    with deployment(url) as processes:
        api = processes.serve()
        for what, (fill, *pair) in ways.items():
            for filled in pair:
                create_fleet(api, filled.name)
                api.post_frame(
                    f"/detectors/{filled.name}/records", _points(range(1), range(-500, 0))
                )
                workloads.train(api, filled.name)
                fill(api, filled)
            _wait_until_idle(processes.processes[0].pid)
            small, large = (_calls(api, filled) for filled in pair)
            for call in small:
                # In turns, so that whatever else the machine does falls on both alike.
                before, after = np.median(
                    [(timed(small[call]), timed(large[call])) for _ in range(_REPEATS)], axis=0
                )
                yield (
                    f"{call}, {what}, {database}",
                    f"{1000 * after:.1f} ms, {after / before:.2f}x that with a hundredth",
                )


def _points(series: range, seconds: range) -> pl.DataFrame:
    """One a second, so that even the longest series ends in the past."""
    points = fleet_points(series, range(seconds.start + 500, seconds.stop + 500))
    return points.with_columns(timestamp=FIRST_SECOND + (pl.col("timestamp") - FIRST_SECOND) // 60)


def _by_uploads(api: Api, filled: _Filled) -> None:
    with poster(f"{api.url}/v1/detectors/{filled.name}/records") as post:
        for part in _points(range(1), range(filled.seconds)).iter_slices(10):
            post(part.write_json())


def _by_stream(api: Api, filled: _Filled) -> None:
    step = min(filled.seconds // 100, _PER_REQUEST // filled.series)
    with poster(f"{api.url}/v1/detectors/{filled.name}/stream") as post:
        for first in range(0, filled.seconds, step):
            post(_points(range(filled.series), range(first, first + step)).write_json())


def _wait_until_idle(pid: int) -> None:
    """Until merging has caught up."""
    spent = -1.0
    while cpu_seconds(pid) - spent > 0.2:
        spent = cpu_seconds(pid)
        time.sleep(3)


def _calls(api: Api, filled: _Filled) -> dict[str, Callable[[], object]]:
    path, middle, later = (
        f"/detectors/{filled.name}",
        filled.seconds // 2,
        count(filled.seconds, 10),
    )
    shown = _points(range(1), range(middle - _PLOTTED // 2, middle + _PLOTTED // 2))["timestamp"]
    window = {"series": "web-0.eu", "start": shown[0], "end": shown[-1]}
    old = _points(range(1), range(middle, middle + 1)).to_dicts()
    return {
        "The detector": partial(api.get, path),
        "A plot of 1,000 points": partial(api.get, f"{path}/plot", **window),
        "A retried point": partial(api.post, f"{path}/stream", old),
        "A small upload": lambda: api.post(
            f"{path}/records", _points(range(1), range(first := next(later), first + 10)).to_dicts()
        ),
    }
