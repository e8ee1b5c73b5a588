"""The periods that a channel may repeat at: those of the calendar, and its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from models.arrays import Floats, Indices
from models.series import robust
from models.series.cycles import Clock
from models.table.times import DAY

_YEAR, _LONGEST_MONTH = 365.2425 * DAY, 31 * DAY
_MOST_BINS = 2_016
# A calendar cycle is likely, so nearly two repeats will do. Others need more.
_CALENDAR_REPEATS, FEWEST_REPEATS = 1.9, 5
_MOST_SEARCHED = 2**17
_WEAKEST_CORRELATION = 0.3


class Period(NamedTuple):
    clock: Clock
    length: float
    bins: int

    @property
    def is_monthly(self) -> bool:
        return self.clock > Clock.WALL


def calendar_periods(times: Indices, step: int) -> Iterator[Period]:
    span = times[-1] - times[0] + step
    for clock, length, repeats, fewest_bins in (
        (Clock.WALL, DAY, _CALENDAR_REPEATS, 2),
        (Clock.WALL, 7 * DAY, _CALENDAR_REPEATS, 7),
        (Clock.SINCE_MONTH_START, _LONGEST_MONTH, 2 * _CALENDAR_REPEATS, 31),
        (Clock.UNTIL_MONTH_END, _LONGEST_MONTH, 2 * _CALENDAR_REPEATS, 31),
        (Clock.WALL, _YEAR, _CALENDAR_REPEATS, 4),
    ):
        if span >= repeats * length and (bins := round(length / step)) >= fewest_bins:
            # A whole number of bins to a day keeps each at one time of day.
            most = _MOST_BINS // (days := round(length / DAY)) * days if length > DAY else 1_440
            yield Period(clock, length, min(bins, most))


def own_periods(times: Indices, signal: Floats, step: int) -> list[Period]:
    """The period at which the signal is most like itself, if it is clear."""
    grid = _on_a_grid(times, signal, step)
    size = fft.next_fast_len(2 * len(grid), real=True)
    likeness = fft.irfft(np.abs(fft.rfft(grid, size)) ** 2, size)[: len(grid)]
    likeness /= np.arange(len(grid), 0, -1)
    near = likeness[: len(grid) // FEWEST_REPEATS + 2]
    rise = near - np.minimum.accumulate(near)
    if len(near) < 4 or rise.max() <= _WEAKEST_CORRELATION * likeness[0]:
        return []
    # Multiples of the period are about as high as it is, so the first high peak is taken.
    first = int((rise >= 0.8 * rise.max()).argmax())
    length = float(first + likeness[first : first + first // 2 + 1].argmax())
    repeats = 1
    while (repeats + 0.5) * length < len(grid) * 0.75:
        low, high = (round(length * (repeats + side / 4)) for side in (-1, 1))
        length, repeats = (low + likeness[low : high + 1].argmax()) / repeats, 2 * repeats
    return _candidates(length, step, len(signal))


def strongest_wave(times: Indices, signal: Floats, step: int) -> list[Period]:
    grid = _on_a_grid(times, signal, step)
    size = fft.next_fast_len(4 * len(grid), real=True)
    heights = np.abs(fft.rfft(grid * np.hanning(len(grid)), size))
    slowest = FEWEST_REPEATS * size // len(grid)
    if len(heights) < slowest + 2:
        return []
    top = slowest + int(heights[slowest:-1].argmax())
    # The true peak lies where a parabola through the highest three has its own.
    before, at, after = heights[top - 1 : top + 2]
    offset = (after - before) / (4 * at - 2 * before - 2 * after) if at > before else 0
    return _candidates(size / (top + offset), step, len(signal))


def _on_a_grid(times: Indices, signal: Floats, step: int) -> Floats:
    """The latest steps, about 0 and without outliers. Gaps read 0."""
    places = np.rint((times - times[-1]) / step).astype(np.int64)
    recent = places > -_MOST_SEARCHED
    grid = np.zeros(1 - places[recent][0])
    centred = signal[recent] - robust.median(signal)
    reach = robust.quantile(np.abs(centred), 0.998)
    clipped = centred.clip(-reach, reach)
    grid[places[recent] - places[recent][0]] = clipped - clipped.mean()
    return grid


def _candidates(steps: float, step: int, points: int) -> list[Period]:
    """In whole steps and as measured, since a schedule is exact and a measurement is not."""
    if steps < 2 or any(abs(steps * step / each - 1) < 0.01 for each in (DAY, 7 * DAY, _YEAR)):
        return []
    bins = int(min(4 * steps, max(steps, points / 8), _MOST_BINS))
    return [
        Period(Clock.STEADY, round(steps) * step, min(round(steps), _MOST_BINS)),
        Period(Clock.STEADY, steps * step, bins),
    ]
