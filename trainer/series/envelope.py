"""How far each watched statistic usually strays to either side."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats
from models.series.statistics import CLIP, WATCHED

IS_STEP = np.array([[kind == "step"] for kind, _ in WATCHED])
_WIDTH = np.array([[width] for _, width in WATCHED])
# Factors on the spreads, [below or above, statistic].
# Long means and roughness stray further on fresh data than their history suggests.
# The long mean of steps gets less room below, where a stuck sensor shows.
_SLACK = np.array([[1, 1, 3.5, 1.3, 1.5, 1.25], [1, 1, 3.5, 1.3, 1.5, 1.8]])[..., None]

# In spreads: about where alerts start, and how far out a point labeled normal may lie.
_ALERT_SPREADS = 4.6
_LABELED_NORMAL_SPREADS = 3.5
# With this many points, a spread is halfway between its plain estimate and the one that follows
# the tail's slope. The latter is at most `_MOST_WIDENING` times the former.
_SLOPE_POINTS = 2_000
_MOST_WIDENING = 1.25
# However short the history, this many points at either end are ignored.
_IGNORED_POINTS = 3
_SMALLEST_SPREAD = 0.005
_UNWATCHED = 1e30


class Caution(NamedTuple):
    """Allowances for points that may hold faults, or be too few."""

    ignored_tail: float
    """This share of the points at either end is ignored."""
    few_points: int
    """Spreads fitted to n points widen by `1 + few_points / n`; by half as much for the
    statistics of a single point."""


def fit_envelope(
    watched: Floats, labeled_normal: Flags, caution: Caution, resolution: Floats, leeway: Floats
) -> tuple[Floats, Floats, Floats]:
    """[points, statistics, channels], NaN where unknown -> centre, spread below, spread above."""
    centre, spreads = _spreads(watched, max(caution.ignored_tail, _IGNORED_POINTS / len(watched)))
    spreads = np.maximum(spreads, _floor(spreads, resolution, leeway))
    spreads *= _SLACK * np.where(IS_STEP, 1, leeway)
    known = np.maximum(np.isfinite(watched).sum(axis=0), 1)
    spreads *= 1 + np.where(_WIDTH > 1, caution.few_points, caution.few_points / 2) / known

    offsets = watched[labeled_normal] - centre
    furthest = np.fmax.reduce([-offsets, offsets], axis=1, initial=0)
    below, above = np.nan_to_num(
        np.maximum(spreads, furthest / _LABELED_NORMAL_SPREADS), nan=_UNWATCHED
    )
    return np.nan_to_num(centre), below, above


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """Along the first axis, ignoring NaN; NaN where there is nothing else."""
    last = np.isfinite(values).sum(axis=0) - 1
    ranks = np.rint(np.multiply.outer(shares, last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), ranks, axis=0).astype(np.float64)


def _spreads(watched: Floats, tail: float) -> tuple[Floats, Floats]:
    """Each side's spread equals the standard deviation for Gaussian noise.

    It follows the slope of the tail, so it is smaller for a bounded signal such as a sine, and
    larger for a heavy tail.
    """
    z = NormalDist().inv_cdf(1 - tail)
    halfway = NormalDist().cdf(-z / 2)
    marks = quantiles(watched, [0.5, tail, 1 - tail, halfway, 1 - halfway])
    centre = marks[0]
    outer, inner = np.abs(marks[1:3] - centre), np.abs(marks[3:] - centre)
    plain = outer / z
    sloped = (outer + (outer - inner) / (z / 2) * (_ALERT_SPREADS - z)) / _ALERT_SPREADS
    weight = len(watched) / (len(watched) + _SLOPE_POINTS)
    return centre, plain + weight * (np.minimum(sloped, _MOST_WIDENING * plain) - plain)


def _floor(spreads: Floats, resolution: Floats, leeway: Floats) -> Floats:
    """The least spreads: those of means of independent points, and wide enough that a single odd
    point cannot push a mean into an alert."""
    level, step = spreads.max(axis=0)[_WIDTH.ravel() == 1]
    noise = np.where(IS_STEP, step, level) * np.where(_WIDTH > 1, 1.1, 1.0)
    independent = np.maximum(noise, np.maximum(resolution / 2, _SMALLEST_SPREAD / leeway))
    one_point = np.where(_WIDTH > 1, 0.3 * CLIP / _WIDTH / leeway, 0)
    return np.maximum(independent / np.sqrt(_WIDTH), one_point)
