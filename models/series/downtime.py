"""Time ranges in which a series is known to be stopped."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from models.arrays import Flags, Indices
from models.series.timeline import Timelines, within


class Downtime:
    def __init__(self, ranges: Iterable[tuple[str | None, int, int]]) -> None:
        """Each has a series, or None for all, a start and an end. Both ends are included."""
        self._ranges = defaultdict[str | None, list[tuple[int, int]]](list)
        for series, start, end in ranges:
            self._ranges[series or None].append((start, end))

    def __bool__(self) -> bool:
        return bool(self._ranges)

    def of(self, series: str) -> list[tuple[int, int]]:
        return self._ranges.get(None, []) + self._ranges.get(series, [])

    def covers(self, timelines: Timelines) -> Flags:
        times = timelines.times
        inside, first, last = np.zeros(len(times), bool), times.min(), times.max()
        for start, end in self._ranges.get(None, ()):
            if start <= last and end >= first:
                inside |= (times >= start) & (times <= end)
        if self._ranges.keys() != {None}:
            for series, points in timelines:
                for start, end in self._ranges.get(series, ()):
                    inside[points][within(times[points], start, end)] = True
        return inside

    def restarts(self, timelines: Timelines) -> Indices:
        """The first point after each stop. The stop is no context for it."""
        inside = self.covers(timelines)
        return np.flatnonzero(inside[:-1] & ~inside[1:]) + 1


NO_DOWNTIME = Downtime(())
