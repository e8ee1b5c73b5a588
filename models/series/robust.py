"""Estimates along the first axis that ignore NaN, and that a few faults do not sway."""

import numpy as np

from models.arrays import Floats, Indices

# The median and the mean of |x| for Gaussian noise of deviation 1.
GAUSSIAN_MEDIAN, GAUSSIAN_MEAN = 0.6745, 0.7979
# Sizes beyond this quantile count as if they were at it.
_TRIMMED_AT = 0.98
# With fewer moves than this, the other levels of a channel may be faults.
_FEWEST_MOVES = 6


def quantile(values: Floats, share: float) -> Floats:
    """NaN where nothing is known."""
    return _at(np.sort(values, axis=0), np.ceil(share * (count(values) - 1)))


def middle_pair(values: Floats) -> tuple[Floats, Floats]:
    ordered, half = np.sort(values, axis=0), (count(values) - 1) / 2
    return _at(ordered, np.floor(half)), _at(ordered, np.ceil(half))


def median(values: Floats) -> Floats:
    lower, upper = middle_pair(values)
    return (lower + upper) / 2


def mean(values: Floats) -> Floats:
    """0 where nothing is known."""
    return np.where(np.isnan(values), 0, values).sum(axis=0) / np.maximum(count(values), 1)


def count(values: Floats) -> Indices:
    return len(values) - np.isnan(values).sum(axis=0)


def deviation(errors: Floats) -> Floats:
    """From 0, by the median. For Gaussian noise it is the standard deviation."""
    return median(np.abs(errors)) / GAUSSIAN_MEDIAN


def usual_size(errors: Floats) -> Floats:
    """The mean of |errors|. Unlike the median, it is not 0 where most errors are."""
    sizes = np.abs(errors)
    return mean(np.minimum(sizes, quantile(sizes, _TRIMMED_AT)))


def root_mean_square(errors: Floats) -> Floats:
    """Trimmed in the same way."""
    sizes = np.abs(errors)
    return np.sqrt(mean(np.minimum(sizes, quantile(sizes, _TRIMMED_AT)) ** 2))


def resolution(values: Floats) -> Floats:
    """The smallest move that a channel makes: 1 for a switch or a count, 0 if unknown."""
    moves = np.abs(values[1:] - values[:-1])
    moved = moves > 0
    smallest = np.where(moved, moves, np.inf).min(axis=0, initial=np.inf)
    is_switch = (smallest == 1) & ~(values * (values - 1) > 0).any(axis=0)
    return np.where((moved.sum(axis=0) >= _FEWEST_MOVES) | is_switch, smallest, 0)


def caution[Count: (float, Floats)](points: Count) -> Count:
    """A spread from so few points widens by this factor, about as Student's t does in its tail."""
    return 1 + 24 / points


def _at(ordered: Floats, ranks: Floats) -> Floats:
    if ordered.ndim == 1:
        return ordered[int(ranks)]
    return np.take_along_axis(ordered, ranks.astype(int)[None], axis=0)[0]
