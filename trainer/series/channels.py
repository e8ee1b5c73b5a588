"""Traits of each channel that all series share."""

from collections.abc import Iterable

import numpy as np

from models.arrays import Floats
from models.table.scaling import Scaling
from trainer.series.history import History

# A channel wanders fully once this share of its variance lies between the quarters of its
# history, and the ranges of the two halves differ by this share.
_VARIANCE_BETWEEN = 0.35
_RANGE_MOVED = 0.3
_WANDERING_LEEWAY = 6.0
# With fewer changes than this, the other levels of a channel may be faults.
_FEWEST_CHANGES = 6
_TINY = 1e-12


def moving_channels(history: History) -> list[int]:
    filled = [run.values for run in history.runs if len(run.values)]
    highest = np.fmax.reduce([np.fmax.reduce(values) for values in filled])
    lowest = np.fmin.reduce([np.fmin.reduce(values) for values in filled])
    return np.flatnonzero(highest > lowest).tolist()


def leeway(series: Iterable[Floats]) -> Floats:
    """By what factor to widen each channel's usual range, given each series' usual values.

    A channel that wandered throughout its history, as temperatures do, will wander further.
    """
    wandering = np.median([_wandering(values) for values in series], axis=0).clip(0, 1)
    return 1 + (_WANDERING_LEEWAY - 1) * wandering**2


def resolution(values: Floats) -> Floats:
    """The smallest move that each channel makes: 1 for a switch or a count, 0 if unknown."""
    smallest = np.zeros(values.shape[1])
    for channel, column in enumerate(values.T):
        known = column[~np.isnan(column)]
        levels = np.unique(known)
        if np.count_nonzero(np.diff(known)) >= _FEWEST_CHANGES or np.array_equal(levels, [0, 1]):
            smallest[channel] = np.diff(levels).min()
    return smallest


def _wandering(values: Floats) -> Floats:
    levels = Scaling.fit(values).apply(values)
    quarters = np.array([quarter.mean(axis=0) for quarter in np.array_split(levels, 4)])
    between = quarters.var(axis=0) / np.maximum(levels.var(axis=0), _TINY)
    # A slow cycle also differs between quarters, but it comes back to the same range.
    first, second = (np.quantile(half, [0.05, 0.95], axis=0) for half in np.array_split(levels, 2))
    whole = np.maximum(first[1], second[1]) - np.minimum(first[0], second[0])
    moved = np.abs(first - second).sum(axis=0) / np.maximum(whole, _TINY)
    return np.minimum(between / _VARIANCE_BETWEEN, moved / _RANGE_MOVED)
