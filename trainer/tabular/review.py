"""The order in which an analyst should look at the unlabeled rows."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from models.arrays import Flags, Floats, Indices

LENGTH = 500
_PAGE = 20
_DUPLICATES_PER_PAGE = 2
_FOUND_BONUS = 0.25


@dataclass(frozen=True)
class Variety:
    """How varied a page is."""

    novel_every: int
    """One row in this many is chosen for its novelty, not its score."""
    near: float
    """Rows closer than this share of the usual distance between candidates are near-duplicates."""


# Until an anomaly is known, finding the first one matters most, so the page is spread wide.
BEFORE_FIRST_ANOMALY = Variety(novel_every=2, near=0.3)
AFTER_FIRST_ANOMALY = Variety(novel_every=10, near=0.03)


def review_order(
    scores: Floats, novelty: Floats, found: Flags, features: Floats, variety: Variety
) -> Indices:
    """Positions in these arrays, best first. The columns of `novelty` take turns."""
    if not len(scores):
        return np.arange(0)
    by_score = np.argsort(-(scores + _FOUND_BONUS * scores.std() * found))
    by_novelty = cycle(np.argsort(-novelty.T))
    squared = euclidean_distances(features, squared=True)
    duplicates = squared <= variety.near**2 * squared.mean()

    order: list[int] = []
    waiting = np.ones(len(scores), bool)
    for place in range(min(LENGTH, len(scores))):
        if place % _PAGE == 0:
            shown = np.zeros(len(scores), int)
        queue = next(by_novelty) if (place + 1) % variety.novel_every == 0 else by_score
        fresh = (waiting & (shown < _DUPLICATES_PER_PAGE))[queue]
        row = int(queue[(fresh if fresh.any() else waiting[queue]).argmax()])
        order.append(row)
        waiting[row] = False
        shown += duplicates[row]
    return np.array(order)
