"""Measures how surprising a series usually is.

It counts separate peaks, not points, so a long unlabeled fault in the history counts once.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from models.arrays import Flags, Floats
from models.series import robust
from models.series.surprises import (
    CONTEXT,
    RECENT_LEVEL_POINTS,
    ROUGH_WIDTH,
    WIDTHS,
    Surprise,
    jumps_of,
    surprises,
)

# Jumps that are worth an alert come about this often: some 3 a week, at a point a minute.
EVENTS_PER_POINT = 2.8e-4
# A series that jumps this many times as often does so by habit.
_HABITUAL = 16
# The deviation of each surprise for independent Gaussian errors. For a freeze, it makes the least
# limit about 16 points.
LEAST_NOISE = np.array([1, *(each**-0.5 for each in WIDTHS.values()), ROUGH_WIDTH**-0.5, 3.2])
_PEAK_BLOCK = 8
_WANDER_PARTS, _MOVED_FOR_GOOD = 8, 0.8
# They bound the time and memory that one series takes.
_MOST_VALUES, _NOISE_SAMPLE = 2_000_000, 2_000


class Marks(NamedTuple):
    """What is known of each point."""

    usual: Flags
    """Clear of events and of unreviewed incidents."""
    normal: Flags
    anomalous: Flags
    """In an event. A run that is all fault is only an example, and says nothing of habits."""
    past: Flags
    """In an unreviewed incident that has ended. It counts as an uploaded fault would."""


class Habits(NamedTuple):
    """Of one series. Every array ends with an axis of its columns."""

    points: int
    jitter: Floats
    stride: Floats
    band: Floats
    """As in `Baselines`."""
    wander: Floats
    """How far apart the levels of different parts of the history lie, in spreads."""
    drift: Floats
    """The part of that wander which does not come back."""
    noise: Floats
    """[surprises, columns]: each one's deviation."""
    highest: Floats
    second: Floats
    """[2, surprises, columns]: the two greatest separate peaks, below 0 and above."""
    second_of_all: Floats
    """With the labeled anomalies, if there are any."""
    normal: Floats
    """The greatest among the points that are labeled normal."""
    jumps: Floats
    """[peaks, columns]: the highest, in falling order, down to one that is a habit."""
    faults: Floats
    """The same for the labeled anomalies."""

    def among(self, columns: Flags) -> Habits:
        """With its own columns where `columns` is true, and calm ones elsewhere."""
        if columns.all():
            return self
        widened = dict[str, Any]()
        for name, own in self._asdict().items():
            if isinstance(own, np.ndarray):
                calm = name in ("jitter", "stride", "noise")
                widened[name] = np.full((*own.shape[:-1], len(columns)), calm, own.dtype)
                widened[name][..., columns] = own
        return self._replace(**widened)


def measure_habits(errors: Floats, signals: Floats, marks: Marks) -> Habits:
    """`errors` is [points, columns], and `signals` is [points, channels]."""
    most = max(_MOST_VALUES // errors.shape[1], _NOISE_SAMPLE)
    kept = slice(np.flatnonzero(marks.usual)[-most:][0], None)
    errors, signals = errors[kept].clip(-1e6, 1e6).astype(np.float32), signals[kept]
    marks = Marks(*(each[kept] for each in marks))
    usual = np.where(marks.usual[:, None], errors, np.nan)
    jitter, stride = _usual_moves(usual)

    def surprises_among(points: Flags) -> Floats:
        """[points, surprises, columns]"""
        own = [
            _padded(np.where(points[:, None], each, np.nan), CONTEXT) for each in (errors, signals)
        ]
        return surprises(own[0], own[1], jitter, stride).swapaxes(0, 1)

    found, sample = (
        surprises_among(marks.usual),
        slice(None, None, 1 + len(errors) // _NOISE_SAMPLE),
    )
    noise = robust.deviation(np.where(np.isnan(usual[sample, None]), np.nan, found[sample]))
    peaks = _block_maxima(surprises_among(marks.usual | marks.past) if marks.past.any() else found)
    jumps = _separate_jumps(peaks)[: int(2 + _HABITUAL * EVENTS_PER_POINT * len(errors))]
    second_of_all = normal = np.zeros_like(peaks[0])
    faults = jumps[:0]
    if marks.anomalous.any():
        labeled = surprises_among(marks.usual | marks.anomalous) * marks.anomalous[:, None, None]
        labeled = _block_maxima(labeled)
        second_of_all = _second_peak(np.maximum(peaks, labeled))
        faults = _separate_jumps(labeled)[: len(jumps)]
    if marks.normal.any():
        normal = _block_maxima(found[marks.normal]).max(axis=0)
    wander = _wander(usual[marks.usual])
    return Habits(
        points=int(marks.usual.sum()),
        jitter=jitter,
        stride=stride,
        band=np.nan_to_num([robust.quantile(usual, 0.005), robust.quantile(usual, 0.995)]),
        wander=wander,
        drift=wander * np.minimum(1, _range_moved(usual[marks.usual]) / _MOVED_FOR_GOOD),
        noise=np.fmax(noise, LEAST_NOISE[:, None]),
        highest=peaks.max(axis=0),
        second=_second_peak(peaks),
        second_of_all=second_of_all,
        normal=normal,
        jumps=jumps.copy(),
        faults=faults.copy(),
    )


def _usual_moves(errors: Floats) -> tuple[Floats, Floats]:
    jumps, moves = jumps_of(_padded(errors, RECENT_LEVEL_POINTS)), np.diff(errors, axis=0)
    jitter = np.fmax(robust.deviation(jumps), robust.usual_size(jumps) / robust.GAUSSIAN_MEAN)
    stride = robust.usual_size(moves)
    # Where most points repeat the one before, a single move is all that there is to go by.
    still = ~(robust.deviation(moves) > stride / 4)
    jitter[still], stride[still] = np.fmax(jitter[still], 1), np.fmax(stride[still], 1)
    return np.maximum(jitter, 1e-6).astype(np.float32), stride.astype(np.float32)


def _padded(values: Floats, context: int) -> Floats:
    return np.concatenate([np.full((context, values.shape[1]), np.nan, values.dtype), values])


def _block_maxima(found: Floats) -> Floats:
    """[blocks, 2, surprises, columns]: the farthest below 0 and above."""
    starts = np.arange(0, len(found), _PEAK_BLOCK)
    sides = -np.minimum.reduceat(found, starts), np.maximum.reduceat(found, starts)
    return np.stack(sides, axis=1).clip(min=0)


def _separate_jumps(blocks: Floats) -> Floats:
    """In falling order. Each is the highest for three blocks to either side."""
    heights = blocks[:, :, Surprise.JUMP].max(axis=1)
    is_peak = heights == maximum_filter1d(heights, 7, axis=0)
    is_peak[1:] &= heights[1:] > heights[:-1]
    return -np.sort(-heights * is_peak, axis=0)


def _second_peak(heights: Floats) -> Floats:
    """The highest that is parted from the very highest by a dip to under half of its height."""
    places = np.arange(len(heights)).reshape(-1, *[1] * (heights.ndim - 1))
    later = places > heights.argmax(axis=0)
    after, before = np.where(later, heights, np.inf), np.where(later, np.inf, heights)
    after, before = np.minimum.accumulate(after), np.minimum.accumulate(before[::-1])
    dips = np.minimum(after, before[::-1])
    return (heights * (dips < heights / 2)).max(axis=0)


def _wander(errors: Floats) -> Floats:
    """From the second highest and second lowest part, less what noise alone gives."""
    parts = [robust.mean(part) for part in np.array_split(errors.clip(-4, 4), _WANDER_PARTS)]
    _, low, *_, high, _ = np.sort(parts, axis=0)
    return np.maximum(high - low - 1.7 * (_WANDER_PARTS / len(errors)) ** 0.5, 0)


def _range_moved(errors: Floats) -> Floats:
    """From the first half of the history to the second: 0 if not at all, and 1 if it left."""
    first, second = (
        np.array([robust.quantile(half, 0.05), robust.quantile(half, 0.95)])
        for half in np.array_split(errors, 2)
    )
    whole = np.fmax(first[1], second[1]) - np.fmin(first[0], second[0])
    return np.nan_to_num(np.abs(first - second).sum(axis=0) / np.maximum(whole, 1e-9))
