"""Patterns that repeat: the clocks that they follow, and their value at any time."""

from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.arrays import Floats, Indices
from models.table.times import DAY, SECOND

# A cycle is `bins` numbers of a shared array of profiles, from `start` on. Each holds for `width`
# microseconds of its clock, and the first is centred on `anchor`.
CYCLE = np.dtype(
    [("clock", "i8"), ("anchor", "f8"), ("width", "f8"), ("bins", "i8"), ("start", "i8")]
)
Cycles = NDArray[Any]
# Pads a channel's list of cycles. The profiles start with a 0 for it.
NO_CYCLE = np.array((0, 0, DAY, 1, 0), CYCLE)


class Clock(IntEnum):
    STEADY = 0
    WALL = 1
    """Of the detector's zone, through its changes."""
    SINCE_MONTH_START = 2
    UNTIL_MONTH_END = 3

    def read(self, times: Indices, zone: str) -> Indices:
        if self is Clock.STEADY:
            return times
        changes, offsets = _offsets(zone)
        wall = (
            times + offsets[changes.searchsorted(times, side="right")]
            if len(changes)
            else times + offsets[0]
        )
        if self is Clock.WALL:
            return wall
        month = wall.astype("M8[us]").astype("M8[M]") + np.timedelta64(
            int(self is Clock.UNTIL_MONTH_END), "M"
        )
        return wall - month.astype("M8[us]").astype(np.int64)


def cycles_at(cycles: Cycles, profiles: Floats, times: Indices, zone: str) -> Floats | float:
    """[pieces, slots, channels] at [points, pieces] -> their sum, [points, pieces, channels]."""
    total: Floats | float = 0.0
    for slot in cycles.swapaxes(0, 1):
        if not len(clocks := set(slot["clock"][slot["start"] > 0].tolist())):
            break
        now = Clock(clocks.pop()).read(times, zone)[..., None]
        for clock in clocks:
            now = np.where(slot["clock"] == clock, Clock(clock).read(times, zone)[..., None], now)
        bins = np.rint((now - slot["anchor"]) / slot["width"]).astype(np.int64) % slot["bins"]
        total = total + profiles.take(bins + slot["start"])
    return total


@lru_cache
def _offsets(zone: str) -> tuple[Indices, Indices]:
    """When the zone's clocks change from 1970 to 2100, and its offset before and after each."""
    times = np.arange(0, 130 * 365 * DAY, 1_800 * SECOND) if zone != "UTC" else np.zeros(1, int)
    zoned = pl.Series(times).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    offsets = zoned.dt.replace_time_zone(None).to_physical().to_numpy() - times
    changed = np.flatnonzero(np.diff(offsets)) + 1
    return times[changed], offsets[np.r_[0, changed]]
