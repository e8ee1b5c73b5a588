"""Finds the cycles of a channel by folding its history, and keeps what the repeats agree on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.series import robust
from models.series.cycles import Clock
from trainer.series.expectation.periods import (
    FEWEST_REPEATS,
    Period,
    calendar_periods,
    own_periods,
    strongest_wave,
)
from trainer.series.expectation.signal import CLEAR_GAIN

# A calendar cycle is likely, so a small gain will do.
_CALENDAR_GAIN, _PARTED_GAIN = 0.97, 0.9
_MOST_CYCLES = 4
# A detail of a profile is dropped unless it is this many times its noise.
_NOISE_MARGIN = 2.5


class Cycle(NamedTuple):
    period: Period
    anchor: int
    profile: Floats

    def at(self, times: Indices, zone: str) -> Floats:
        return self.profile[_places(times, self.period, self.anchor, zone) % self.period.bins]


type _Shape = Callable[[Indices, Floats, Period, str], Cycle]


def find_cycles(times: Indices, signal: Floats, step: int, zone: str) -> list[Cycle]:
    """Each is fitted to what the ones before it leave. `signal` has no gaps."""
    calendar = list(calendar_periods(times, max(step, int(np.median(np.diff(times))))))

    def starting_with(shape: _Shape, periods: list[Period], gain: float) -> _Search:
        search = _Search(times, signal, zone)
        if search.keep(periods, gain, shape):
            search.keep_own(step)
            search.refit()
        if [each for each in calendar if search.keep([each], _CALENDAR_GAIN, fold)]:
            search.keep_own(step)
        return search

    # Months differ in length, so they can pass for a steady period, and not the other way round.
    own, monthly = own_periods(times, signal, step), [each for each in calendar if each.is_monthly]
    plain = starting_with(fold, own and own + monthly, CLEAR_GAIN)
    if not own:
        return plain.found
    # Two rhythms come nearly into step now and then, which can pass for one long period.
    parted = starting_with(_sine, strongest_wave(times, signal, step), _PARTED_GAIN)
    return parted.found if parted.error < _PARTED_GAIN * plain.error else plain.found


class _Search:
    def __init__(self, times: Indices, signal: Floats, zone: str) -> None:
        self._times, self._zone = times, zone
        self.found, self.rest, self.error = list[Cycle](), signal, _error(signal)

    def keep(self, periods: list[Period], gain: float, shape: _Shape) -> bool:
        """The best of them, if it leaves no more than that share of the error."""
        cycles = [shape(self._times, self.rest, each, self._zone) for each in periods]
        cycles = [each for each in cycles if each.profile.any()]
        rests = [self.rest - each.at(self._times, self._zone) for each in cycles]
        errors = [_error(each) for each in rests]
        if not errors or min(errors) >= gain * self.error:
            return False
        best = np.argmin(errors)
        self.found.append(cycles[best])
        self.rest, self.error = rests[best], errors[best]
        return True

    def keep_own(self, step: int) -> None:
        while len(self.found) < _MOST_CYCLES:
            if not self.keep(own_periods(self._times, self.rest, step), CLEAR_GAIN, fold):
                break

    def refit(self) -> None:
        """Each cycle once more, now that the others no longer pass for its noise."""
        if len(self.found) < 2:
            return
        for place, cycle in enumerate(self.found):
            own = self.rest + cycle.at(self._times, self._zone)
            self.found[place] = again = fold(self._times, own, cycle.period, self._zone)
            self.rest = own - again.at(self._times, self._zone)
        self.error = _error(self.rest)


def find_swings(times: Indices, errors: Floats, periods: list[Period], zone: str) -> list[Cycle]:
    """Cycles in the logarithm of the errors' size, as where traffic is noisier by day."""
    found, sizes = list[Cycle](), np.abs(errors)
    for period in periods:
        usual = robust.median(sizes)
        if not usual or times[-1] - times[0] < FEWEST_REPEATS * period.length:
            continue
        cycle = fold(times, np.log(sizes / usual + 0.5), period, zone)
        narrowed = sizes * np.exp(-(widths := cycle.at(times, zone)))
        left = robust.usual_size(narrowed) * np.exp(widths.mean())
        if left < _CALENDAR_GAIN * robust.usual_size(sizes):
            found.append(cycle)
            sizes = narrowed
    return found


def fold(times: Indices, signal: Floats, period: Period, zone: str) -> Cycle:
    anchor = int(period.clock.read(times[-1:], zone)[0])
    places = _places(times, period, anchor, zone)
    bins = places % period.bins
    # A month's clock goes back with each month; the others run on.
    turns = (
        np.diff(places // period.bins) > 0
        if period.clock <= Clock.WALL
        else np.diff(places) < -period.bins // 2
    )
    repeat = np.cumulative_sum(turns, include_initial=True)
    cells, shape = repeat * period.bins + bins, (max(2, int(repeat[-1]) + 1), period.bins)
    counts = np.bincount(cells, minlength=shape[0] * shape[1])
    sums = np.bincount(cells, signal - robust.median(signal), len(counts))
    with np.errstate(invalid="ignore"):
        table = (sums / counts).reshape(shape)

    # Each repeat may lie at its own level, which is no part of the pattern.
    table -= robust.median((table - robust.median(table)).T)[:, None]
    # Of two middle values the milder one stands, so one fault in two repeats is not expected again.
    profile = np.where(robust.count(table) > 1, np.clip(0, *robust.middle_pair(table)), np.nan)
    noise = (robust.median(table[::2]) - robust.median(table[1::2])) / 2
    profile = _denoised(_bridged(profile), noise).astype(np.float32)
    return Cycle(period, anchor, profile)


def _sine(times: Indices, signal: Floats, period: Period, zone: str) -> Cycle:
    anchor, turn = int(times[-1]), np.exp(2j * np.pi * np.arange(period.bins) / period.bins)
    phases = turn[_places(times, period, anchor, zone) % period.bins]
    size = 2 * np.mean((signal - signal.mean()) / phases)
    return Cycle(period, anchor, (size * turn).real.astype(np.float32))


def _places(times: Indices, period: Period, anchor: int, zone: str) -> Indices:
    width = period.length / period.bins
    return np.rint((period.clock.read(times, zone) - anchor) / width).astype(np.int64)


def _error(rest: Floats) -> float:
    return float(np.abs(rest - robust.median(rest)).mean())


def _bridged(profile: Floats) -> Floats:
    """Bins that no point fell in take after their neighbours."""
    if (empty := np.isnan(profile)).any() and not empty.all():
        known = np.flatnonzero(~empty)
        return np.interp(np.arange(len(profile)), known, profile[known], period=len(profile))
    return np.nan_to_num(profile)


def _denoised(profile: Floats, noise: Floats) -> Floats:
    """Splits the profile into details of every width, and shrinks each by its share of noise.

    So a smooth cycle is averaged over many bins, and a nightly job keeps its edges.
    """
    measured = ~np.isnan(noise)
    if not measured.any():
        return np.zeros_like(profile)
    smooth, kept, lag = np.array([profile, _bridged(noise)]), np.zeros_like(profile), 1
    while lag < len(profile):
        smoother = (np.roll(smooth, lag, axis=1) + 2 * smooth + np.roll(smooth, -lag, axis=1)) / 4
        detail, its_noise = smooth - smoother
        margin = (_NOISE_MARGIN * robust.deviation(its_noise[measured])) ** 2
        kept += detail * (1 - margin / np.maximum(detail**2, margin or 1e-300))
        smooth, lag = smoother, 2 * lag
    return kept
