"""From held-out scores: what usual records score, and where the default verdict turns.

Both need the upper tail of the unlabeled rows' scores split into usual rows and hidden anomalies.
Usual scores thin out about exponentially (a generalised Pareto tail). Hidden anomalies score like
the labeled ones, or, being of another kind, form a bump that stands clear of that tail.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import genpareto, norm

from models.arrays import ANOMALY, NORMAL, UNLABELED, Floats, Labels
from trainer.tabular.suspects import hidden_share

_TAIL_FROM = 0.75
_BINS = 400
_LEAST_TAIL_ROWS = 10
# Even a pool that looks clean is taken to hide this share of anomalies.
_LEAST_SHARE = 0.001
# The threshold maximises F1 for traffic with this many times the pool's share of anomalies: F1 is
# flat around its peak, and a miss tends to cost more than a false alarm.
_LEAN_TO_RECALL = 2
_FALSE_ALARM_RATE = 0.01

# The two shapes of generalised Pareto tail that are tried.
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


def counted_share(labels: Labels) -> float:
    """Labeled anomalies per other row, times the share of those rows that are labeled normal.

    In a fully labeled table no anomaly is hidden, and this is how common they are.
    """
    anomalies, normals = (np.count_nonzero(labels == each) for each in (ANOMALY, NORMAL))
    others = len(labels) - anomalies
    return float(anomalies / others * normals / others)


def usual_and_threshold(scores: Floats, labels: Labels, counted: float) -> tuple[Floats, float]:
    """`counted` is the whole table's `counted_share`. Anomalies that score NaN are ignored."""
    scores, labels = scores[np.isfinite(scores)], labels[np.isfinite(scores)]
    known, pool, normals = (
        np.sort(scores[labels == each]) for each in (ANOMALY, UNLABELED, NORMAL)
    )
    start = np.quantile(scores[labels != ANOMALY], _TAIL_FROM)
    edges = np.linspace(start, scores.max() + 1e-3, _BINS + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    counts = np.histogram(pool, edges)[0].astype(float)

    # The labeled anomalies' scores as a smooth curve, and the share of it that lies in the tail.
    peaks, width = _kernels(known - start, span=edges[-1] - start)
    in_tail = max(float(norm.sf(0, peaks, width).mean()), 1e-9)
    density = norm.pdf(centres[:, None] - start, peaks, width).mean(axis=1) / in_tail

    mixture = Mixture(counts, np.zeros(_BINS), np.zeros(_BINS))
    if counts.sum() >= _LEAST_TAIL_ROWS:
        most_alike = hidden_share(scores, labels) * len(pool) * in_tail
        mixture = _unmix(centres - start, counts, density, most_alike)
    usual = np.append(_thinned(pool, edges, mixture.usual / counts.clip(1)), normals)
    if not len(known) and not mixture.other.any():
        return usual, float(np.nextafter(np.quantile(usual, 1 - _FALSE_ALARM_RATE), np.inf))

    alike = 0.0
    if len(known):
        hidden = float(mixture.like_labeled.sum()) / max(in_tail, 0.2)
        alike = max(hidden + counted * len(usual), _LEAST_SHARE * len(usual))
    recall = norm.sf(edges[:-1, None] - start, peaks, width / 2).mean(axis=1)
    caught = _LEAN_TO_RECALL * (alike * recall + _from_the_top(mixture.other))
    anomalies = _LEAN_TO_RECALL * (alike + mixture.other.sum())
    false_alarms = _from_the_top(mixture.usual + np.histogram(normals, edges)[0])
    return usual, float(edges[np.argmax(caught / (caught + false_alarms + anomalies))])


def _unmix(heights: Floats, counts: Floats, labeled_density: Floats, most_alike: float) -> Mixture:
    """`counts` is a histogram, whose bins lie `heights` above the start of the tail.

    At most `most_alike` rows are anomalies like the labeled ones.
    """
    fits = [
        _fit_mixture(heights, counts, labeled_density, most_alike, shape, bump)
        for shape, bump in [(_HEAVY, False), (_HEAVY, True), (_LIGHT, True)]
    ]
    return max(fits, key=lambda fit: fit[1])[0]


def _fit_mixture(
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


def _kernels(heights: Floats, span: float) -> tuple[Floats, float]:
    """Centres and width of a density estimate. It stays broad while there are few heights."""
    if not len(heights):
        return np.array([span]), span
    count, prior_spread = len(heights), max(float(heights.mean()), span / 2) / 3
    spread = np.sqrt((count * heights.var() + 2 * prior_spread**2) / (count + 2))
    return heights[:: 1 + count // 300], float(spread * count**-0.2)


def _thinned(ascending: Floats, edges: Floats, kept_share: Floats) -> Floats:
    """Keeps each bin's share of its scores, evenly, and every score below the first bin."""
    descending = ascending[::-1]
    chance = np.append(1.0, kept_share)[np.searchsorted(edges, descending, side="right")]
    return descending[np.diff(np.floor(chance.cumsum() + 0.5), prepend=0) > 0]


def _from_the_top(counts: Floats) -> Floats:
    return counts[::-1].cumsum()[::-1]
