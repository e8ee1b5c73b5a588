"""When a series, or one of its sensors, has been away for too long."""

from functools import lru_cache
from typing import Self

import msgspec
import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series.cycles import Clock
from models.series.state import CONTEXT_POINTS
from models.series.timeline import LONG_GAP_STEPS, Pace
from models.table.times import DAY, SECOND

_HOUR, _HOURS = 3_600 * SECOND, 7 * 24
# An absence is a silence once it is this many times as long as a usual one.
_FAR_LONGER = 3
NOT_DUE = 0


class Presence(msgspec.Struct, frozen=True, array_like=True):
    """How one series reports."""

    patience: int
    """It is silent after this much working time without a point."""
    idle_hours: tuple[int, ...]
    """Of the week, in which it usually does not report. They are no working time."""
    null_points: tuple[int, ...]
    """For each channel: it is silent once it is null this many times in a row."""

    @classmethod
    def fit(cls, times: Indices, missing: Flags, step: int, zone: str) -> Self:
        """`missing` is [points, channels]."""
        wall, idle = Clock.WALL.read(times, zone), list[int]()
        gaps = np.diff(times)
        if (long := gaps > LONG_GAP_STEPS * step).any():
            idle = _idle_hours(wall, long)
            gaps = np.where(long, np.diff(_working_time(wall, tuple(idle))), gaps)
        common = Pace.common_gap(gaps) if len(gaps) else 0
        longest = (
            null_lengths(missing).max(axis=0) if missing.any() else np.zeros(missing.shape[1], int)
        )
        # A longer absence than the context holds cannot be told.
        nulls = np.where(2 * longest < CONTEXT_POINTS, _FAR_LONGER * longest, 2 * CONTEXT_POINTS)
        nulls = np.where(
            nulls < 2 * CONTEXT_POINTS, nulls.clip(LONG_GAP_STEPS, CONTEXT_POINTS - 1), nulls
        )
        return cls(
            max(LONG_GAP_STEPS * step, _FAR_LONGER * common), tuple(idle), tuple(nulls.tolist())
        )


class Presences(msgspec.Struct):
    zone: str
    usual: Presence
    """Also for a series that training never saw."""
    own: dict[str, Presence]

    def of(self, series: str) -> Presence:
        return self.own.get(series, self.usual)

    def due(self, series: str, last: int, now: int) -> int:
        """When a series falls silent, if its point at `last` has just come.

        An old point is a backfill or a replay, and promises no more.
        """
        own = self.own.get(series, self.usual)
        if now - last > own.patience:
            return NOT_DUE
        if not own.idle_hours:
            return now + own.patience
        return now + _wait(own.patience, own.idle_hours, now, self.zone)


def null_lengths(missing: Floats | Flags) -> Indices:
    """For each entry, how many in a row up to it are missing."""
    places = np.arange(1, len(missing) + 1)[:, None]
    return places - np.maximum.accumulate(np.where(missing, 0, places), axis=0)


@lru_cache(1_024)
def _wait(patience: int, idle_hours: tuple[int, ...], now: int, zone: str) -> int:
    """How long it takes for that much working time to pass."""
    weeks = patience // (_HOUR * (_HOURS - len(idle_hours))) + 2
    start = Clock.WALL.read(np.array([now]), zone)
    wall = np.concatenate([start, (start // _HOUR + np.arange(1, weeks * _HOURS)) * _HOUR])
    worked = _working_time(wall, idle_hours)
    before = worked.searchsorted(worked[0] + patience) - 1
    return int(wall[before] - wall[0] + worked[0] + patience - worked[before])


def _working_time(wall: Indices, idle_hours: tuple[int, ...]) -> Indices:
    """A clock that stands still in the idle hours."""
    works = np.ones(_HOURS, int)
    works[list(idle_hours)] = 0
    weeks, hours = np.divmod(wall // _HOUR, _HOURS)
    whole = weeks * works.sum() + np.cumulative_sum(works, include_initial=True)[hours]
    return whole * _HOUR + works[hours] * (wall % _HOUR)


def _idle_hours(wall: Indices, long: Flags) -> list[int]:
    """Those that a long gap reaches into on most occasions."""
    first, last = wall[0] // _HOUR, wall[-1] // _HOUR
    hours = np.arange(max(first, last - 52 * _HOURS), last + 1)
    starts, ends = wall[:-1][long], wall[1:][long]
    away = starts.searchsorted((hours + 1) * _HOUR) > ends.searchsorted(hours * _HOUR, side="right")

    def share(period: int) -> Floats:
        seen = np.bincount(hours % period, minlength=period)
        return np.bincount(hours % period, away, period) / np.maximum(seen, 1)

    # One gap is an outage. With under two weeks to go by, only a day's pattern can repeat.
    span = wall[-1] - wall[0]
    daily = np.tile(share(DAY // _HOUR) > 0.5, 7) & (span >= 2 * DAY)
    idle = daily | ((share(_HOURS) > 0.5) & (daily.any() or span >= 14 * DAY))
    return [] if idle.all() else np.flatnonzero(idle).tolist()
