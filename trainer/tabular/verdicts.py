"""From held-out scores: what usual records score, and where the default verdict turns."""

import numpy as np
from scipy.stats import norm

from models.arrays import ANOMALY, NORMAL, UNLABELED, Floats, Labels
from trainer.tabular.mixture import Mixture, unmix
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


def counted_share(labels: Labels) -> float:
    """Anomalies per usual row by the labels' own count, as far as they cover the table."""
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
        mixture = unmix(centres - start, counts, density, most_alike)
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
