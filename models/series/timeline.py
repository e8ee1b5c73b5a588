"""Put the points of time series in order, and cut them where no window may cross."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import polars as pl

from models.arrays import Flags, Indices
from models.errors import BadInput, Notice
from models.table.times import SECOND

# A pause of more than this many usual steps starts a new run, unless such pauses are common.
LONG_GAP_STEPS = 10
_COMMON_GAPS = 0.01
_SHOWS_A_PACE = 10
MANY_REPEATS = 0.2


class Pace(NamedTuple):
    step: int
    """The median time from one point to the next."""
    pause: int
    """The longest that is usual."""

    @classmethod
    def of(cls, gaps: Indices) -> Pace:
        step = int(np.median(gaps))
        return cls(step, max(LONG_GAP_STEPS * step, int(1.5 * cls.common_gap(gaps))))

    @staticmethod
    def common_gap(gaps: Indices) -> int:
        """The longest that is no exception. It takes three, however short the series."""
        rank = max(0, len(gaps) - max(3, int(_COMMON_GAPS * len(gaps))))
        return int(np.partition(gaps, rank)[rank])


@dataclass(frozen=True, slots=True)
class Timelines:
    """The points of some series, end to end. Each series' are oldest first, without repeats."""

    names: list[str]
    bounds: Indices
    """Where each series starts, and then where the last one stops."""
    times: Indices

    @classmethod
    def of(cls, series: str, times: Indices) -> Timelines:
        return cls([series], np.array([0, len(times)]), times)

    def __iter__(self) -> Iterator[tuple[str, slice]]:
        return zip(self.names, starmap(slice, pairwise(self.bounds.tolist())), strict=True)

    @property
    def lengths(self) -> Indices:
        return self.bounds[1:] - self.bounds[:-1]

    def owners(self, points: Indices) -> Indices:
        """Which of `names` each of these points belongs to."""
        return self.bounds.searchsorted(points, side="right") - 1

    def run_starts(self, pauses: Indices) -> Indices:
        """Where each run without a long gap starts, given each series' longest usual pause."""
        starts = np.empty(len(self.times) + 1, bool)
        starts[1:-1] = self.times[1:] - self.times[:-1] > pauses.repeat(self.lengths)[1:]
        starts[self.bounds] = True
        return starts[:-1].nonzero()[0]

    def usual_pace(self) -> Pace | None:
        gaps = np.delete(np.diff(self.times), self.bounds[1:-1] - 1)
        return Pace.of(gaps) if len(gaps) else None

    def own_paces(self, fewest_points: int = _SHOWS_A_PACE) -> dict[str, Pace]:
        """Of each series that is long enough to show one."""
        return {
            series: Pace.of(np.diff(self.times[points]))
            for series, points in self
            if points.stop - points.start >= fewest_points
        }


class Arranged(NamedTuple):
    """A table's rows as timelines."""

    timelines: Timelines
    rows: Indices
    """For each point, the first row that has its series and time."""
    points: Indices
    """For each row, its point."""


def arrange(series: list[str] | pl.Series, times: Indices) -> Arranged:
    if len(times) == 1:
        return Arranged(Timelines.of(series[0], times), np.zeros(1, int), np.zeros(1, int))
    names = pl.Series(series, dtype=pl.String)
    distinct_names = names.unique().sort()
    codes = names.cast(pl.Enum(distinct_names)).to_physical().to_numpy()
    order = np.lexsort((times, codes))
    new_series = np.diff(codes[order].astype(int), prepend=-1) != 0
    distinct = new_series | (np.diff(times[order], prepend=0) != 0)
    points = np.empty(len(order), int)
    points[order] = np.cumsum(distinct) - 1
    rows = order[distinct]
    bounds = np.append(np.flatnonzero(new_series[distinct]), len(rows))
    return Arranged(Timelines(distinct_names.to_list(), bounds, times[rows]), rows, points)


def within(times: Indices, start: int, end: int) -> slice:
    """The sorted times from `start` to `end`, both included."""
    return slice(np.searchsorted(times, start), np.searchsorted(times, end, side="right"))


def check_repeats(first_rows: Indices, differs: Flags) -> list[Notice]:
    """Report repeated times. Many with other values mean that several machines share a series."""
    repeats = np.flatnonzero(first_rows != np.arange(len(first_rows)))
    if not len(repeats):
        return []
    if differs.sum() > max(5, MANY_REPEATS * len(first_rows)):
        raise BadInput(
            f"{differs.sum():,} rows repeat a timestamp with other values, first in row "
            f"{differs.argmax() + 1}. If they come from several machines, set series_column."
        )
    detail = f"{len(repeats):,} rows repeat an earlier row's timestamp; the first of each is used."
    return [Notice("repeated_timestamps", detail, int(repeats[0]) + 1)]


def check_gaps(timelines: Timelines) -> list[Notice]:
    usual, own = timelines.usual_pace() or Pace(1, 1), timelines.own_paces()
    pauses = np.array([own.get(series, usual).pause for series in timelines.names])
    gaps = len(timelines.run_starts(pauses)) - len(timelines.names)
    detail = f"{gaps:,} gaps last over {LONG_GAP_STEPS} usual steps; no window crosses them."
    return [Notice("long_gaps", detail)] if gaps else []


def check_rate(seen: float, step: int) -> list[Notice]:
    if step / 2 <= seen <= step * 2:
        return []
    detail = f"Points come every {_spoken(seen)}, but the version was trained on one every "
    return [Notice("rate_mismatch", f"{detail}{_spoken(step)}.")]


def _spoken(micros: float) -> str:
    seconds = micros / SECOND
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    unit, length = next((each for each in units if seconds >= each[1]), ("second", 1))
    amount = f"{seconds / length:.3g}"
    return f"{amount} {unit}" + "s" * (amount != "1")
