"""The Numenta Anomaly Benchmark: short, bursty series that are streamed and retrained."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.series.protocols import Half, half_of
from benchmarks.service import Api
from models.arrays import Indices

_FIRST_SHARE, _MOST_FIRST_POINTS = 0.15, 750
# The standard profile: a false alarm's cost, and for how many widths after a window it is less.
_FALSE_ALARM, _AFTERMATH = 0.11, 3
_DETECTOR = "/detectors/nab"


def nab_score(api: Api, data: Path, half: Half) -> float:
    """0 for no alarms, and 100 for one at the start of each window."""
    listed = json.loads((data / "nab/windows.json").read_text())
    total = count = 0.0
    for name in half_of(sorted(listed), half):
        points = pl.read_csv(data / "nab" / name, try_parse_dates=True, infer_schema_length=None)
        times = points["timestamp"].to_numpy()
        windows = times.searchsorted(np.array(listed[name], times.dtype).reshape(-1, 2))
        alarms = times.searchsorted(np.array(_alarms(api, points), times.dtype))
        total, count = total + _file_score(np.sort(alarms), windows), count + len(windows)
    return 100 * (total + count) / (2 * count)


def _alarms(api: Api, points: pl.DataFrame) -> list[str]:
    """When each incident starts. The detector is trained whenever its history has doubled."""
    known = min(int(_FIRST_SHARE * len(points)), _MOST_FIRST_POINTS)
    api.post("/detectors", {"name": "nab", "kind": "timeseries"})
    api.post_frame(f"{_DETECTOR}/records", points[:known])
    while known < len(points):
        api.train("nab")
        api.post_frame(f"{_DETECTOR}/stream", points[known : 2 * known])
        known *= 2
    incidents = api.get(f"{_DETECTOR}/incidents", kind="anomaly", limit=1_000)["items"]
    api.send("DELETE", _DETECTOR)
    return [each["start"].removesuffix("Z") for each in incidents]


def _file_score(alarms: Indices, windows: Indices) -> float:
    def scaled(position: float) -> float:
        return float(2 / (1 + np.exp(5 * position)) - 1)

    total, outside = 0.0, np.ones(len(alarms), bool)
    for first, last in windows:
        inside = (alarms >= first) & (alarms <= last)
        outside &= ~inside
        position = (alarms[inside][:1] - last - 1) / (last - first + 1)
        total += scaled(position[0]) / scaled(-1) if inside.any() else -1
    for alarm in alarms[outside]:
        widths = [(alarm - last) / (last - first) for first, last in windows if last < alarm]
        total += _FALSE_ALARM * (scaled(widths[-1]) if widths and widths[-1] <= _AFTERMATH else -1)
    return total
