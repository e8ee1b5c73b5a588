"""Finds the new levels that a channel has moved to for good, and its trend."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from models.arrays import Flags, Floats, Indices
from models.series import robust
from models.table.times import DAY

# Slow changes show in the medians of this many blocks of points.
_BLOCKS = 40
# A shift is this many times the usual difference between neighbouring blocks.
_SHARP = 6.0
# Unless it is labeled normal, a new level lasts this share of the history, and a day or this many
# points. Anything shorter may be a fault that is still going on.
_LONG_SHARE, _LONG_POINTS = 0.1, 1_000
_FEWEST_POINTS = 4
_MOST_SHIFTS = 4


class Shift(NamedTuple):
    time: int
    size: float
    """By how much the level was higher before."""
    labeled: bool


class Level(NamedTuple):
    """Relative to the level at the last time."""

    shifts: tuple[Shift, ...] = ()
    slope: float = 0.0
    doubt: float = 0.0

    def at(self, times: Indices, end: int) -> Floats:
        return self.slope * (times - end) + sum(
            size * (times < time) for time, size, _ in self.shifts
        )


def find_level(times: Indices, signal: Floats, normal: Flags) -> Level:
    """`signal` has no gaps, and `normal` marks the points that are labeled so."""
    if len(signal) < 2 * _BLOCKS:
        return Level()
    shifts, stop = list[Shift](), len(signal)
    while len(shifts) < _MOST_SHIFTS and (
        found := _new_level(times[:stop], signal[:stop], normal[:stop])
    ):
        stop, size, labeled = found
        shifts.append(Shift(int(times[stop]), size, labeled))
    shifted = Level(tuple(shifts))
    slope, doubt = _trend(times, signal - shifted.at(times, 0) if shifts else signal)
    return shifted._replace(slope=slope, doubt=doubt)


def _block_medians(signal: Floats) -> Floats:
    size = len(signal) // _BLOCKS
    return np.sort(signal[-size * _BLOCKS :].reshape(_BLOCKS, size), axis=1)[:, size // 2]


def _new_level(times: Indices, signal: Floats, normal: Flags) -> tuple[int, float, bool] | None:
    """Where the last level starts, its size, and whether it is labeled; if it is new and counts."""
    if len(signal) < 2 * _BLOCKS:
        return None
    block, differences = len(signal) // _BLOCKS, np.diff(_block_medians(signal))
    usual = robust.deviation(differences - robust.median(differences))
    noise = robust.usual_size(np.diff(signal))
    smooth = median_filter(signal, 3, mode="nearest")
    start, size = 0, 0.0
    while len(signal) - start >= 2 * _FEWEST_POINTS:
        cut = start + _best_cut(smooth[start:])
        before, after = signal[max(start, cut - block) : cut], signal[cut : cut + block]
        jump = float(robust.median(before) - robust.median(after))
        if abs(jump) <= _SHARP * max(usual, noise / np.sqrt(min(len(before), len(after)))):
            break
        start, size = cut, jump
    if not start:
        return None
    length, level = len(signal) - start, robust.median(signal[start:])
    labeled = bool(normal[start:].sum() >= min(length / 2, _BLOCKS))
    lasted = length >= _LONG_POINTS or times[-1] - times[start] >= DAY
    if not labeled and not (lasted and length >= _LONG_SHARE * len(signal)):
        return None
    # A level that was common before is an operating mode, or the end of a fault.
    if np.mean(np.abs(smooth[:start] - level) < abs(size) / 3) > _LONG_SHARE:
        return None
    if abs(robust.median(signal[-3 * _FEWEST_POINTS :][-length:]) - level) > abs(size) / 2:
        return None
    earlier = signal[max(0, start - max(length, block)) : start]
    return start, float(robust.median(earlier) - level), labeled


def _best_cut(signal: Floats) -> int:
    """Where two means describe the signal best."""
    sums, left = np.cumsum(signal - signal.mean())[:-1], np.arange(1, len(signal))
    gains = sums**2 / (left * (len(signal) - left))
    return _FEWEST_POINTS + int(gains[_FEWEST_POINTS - 1 : len(signal) - _FEWEST_POINTS].argmax())


def _trend(times: Indices, signal: Floats) -> tuple[float, float]:
    """A slope that both halves agree on and that explains most slow change; and its doubt."""
    levels, when = _block_medians(signal), _block_medians(times - times[0])
    half, quarter = _BLOCKS // 2, _BLOCKS // 4

    def slope(part: slice, lag: int) -> float:
        own, at = levels[part], when[part]
        return float(robust.median((own[lag:] - own[:-lag]) / (at[lag:] - at[:-lag])))

    whole = slope(slice(None), half)
    disagreement = abs(slope(slice(half), quarter) - slope(slice(half, None), quarter))
    if disagreement >= abs(whole) / 2:
        return 0.0, 0.0
    rest = levels - whole * when
    left, before = (robust.deviation(each - robust.median(each)) for each in (rest, levels))
    if left >= 0.5 * before:
        return 0.0, 0.0
    return whole, float(2 * (disagreement + 4 * left / when[-1]))
