"""Splits the upper tail of the unlabeled rows' scores into usual rows and hidden anomalies.

Usual scores thin out about exponentially (a generalised Pareto tail). Hidden anomalies score like
the labeled ones, or, being of another kind, form a bump that stands clear of that tail.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import genpareto, norm

from models.arrays import Floats

_HEAVY, _LIGHT = 0.1, -0.15
_ITERATIONS = 60
# A bump must add this much log-likelihood. It must also lie behind a valley this low next to its
# peak, or peak this many times higher than even a heavy usual tail.
_EVIDENCE = 12
_VALLEY = 0.6
_CLEARANCE = 12


class Mixture(NamedTuple):
    """How many rows of each bin belong to each part."""

    usual: Floats
    like_labeled: Floats
    other: Floats


def unmix(heights: Floats, counts: Floats, labeled_density: Floats, most_alike: float) -> Mixture:
    """`counts` rows score `heights` into the tail; `most_alike` or fewer are like the labels."""
    fits = [
        _fit(heights, counts, labeled_density, most_alike, shape, bump)
        for shape, bump in [(_HEAVY, False), (_HEAVY, True), (_LIGHT, True)]
    ]
    return max(fits, key=lambda fit: fit[1])[0]


def _fit(
    heights: Floats,
    counts: Floats,
    labeled_density: Floats,
    most_alike: float,
    shape: float,
    bump: bool,
) -> tuple[Mixture, float]:
    """Expectation-maximisation: the parts, and how well they explain the counts."""
    sizes = counts.sum() * np.array([0.85, 0.1, 0.05 * bump])
    median, centre = np.quantile(heights, [0.5, 0.95], weights=counts, method="inverted_cdf")
    scale, width = median / np.log(2), heights[counts > 0].max() / 5
    for _ in range(_ITERATIONS):
        tail = genpareto.pdf(heights, shape, scale=scale)
        density = sizes[:, None] * [tail, labeled_density, norm.pdf(heights, centre, width)]
        density[0] += 1e-300
        rows = counts * density / density.sum(axis=0)

        sizes = rows.sum(axis=1)
        sizes[0] += max(sizes[1] - most_alike, 0)
        sizes[1] = min(sizes[1], most_alike)
        damped = heights * (1 + shape) / (1 + shape * heights / scale).clip(0.1)
        scale = np.average(damped, weights=rows[0])
        if sizes[2]:
            centre = np.average(heights, weights=rows[2])
            width = max(np.average((heights - centre) ** 2, weights=rows[2]) ** 0.5, scale / 2)

    total, peak = density.sum(axis=0), np.abs(heights - centre).argmin()
    behind_valley = total[: peak + 1].min() < _VALLEY * total[peak]
    towering = density[2, peak] > _CLEARANCE * density[0, peak] and centre > 2 * width
    clear = behind_valley or (towering and shape == _HEAVY)
    likelihood = counts @ np.log(total) - _EVIDENCE * bump if clear or not bump else -np.inf
    return Mixture(*rows), float(likelihood)
