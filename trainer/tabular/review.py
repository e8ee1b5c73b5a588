"""The order in which an analyst should look at the unlabeled rows."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from models.arrays import Flags, Floats, Indices

LENGTH = 500
_PAGE = 20
_NOVEL_EVERY = 7
# Rows closer than this share of the usual distance between two candidates are near-duplicates.
_NEAR = 0.05
_TWINS_PER_PAGE = 2
_FOUND_BONUS = 0.25


def review_order(scores: Floats, novelty: Floats, found: Flags, features: Floats) -> Indices:
    """Positions in these arrays, best first: mostly high scores, and now and then a novel kind."""
    if not len(scores):
        return np.arange(0)
    by_score = np.argsort(-(scores + _FOUND_BONUS * scores.std() * found))
    by_novelty = np.argsort(-novelty)
    twins = _near_duplicates(features)
    order: list[int] = []
    waiting = np.ones(len(scores), bool)
    while len(order) < min(LENGTH, len(scores)):
        if len(order) % _PAGE == 0:
            shown = np.zeros(len(scores), int)
        queue = by_novelty if (len(order) + 1) % _NOVEL_EVERY == 0 else by_score
        fresh = (waiting & (shown < _TWINS_PER_PAGE))[queue]
        row = int(queue[(fresh if fresh.any() else waiting[queue]).argmax()])
        order.append(row)
        waiting[row] = False
        shown += twins[row]
    return np.array(order)


def _near_duplicates(features: Floats) -> Flags:
    """[rows, rows]"""
    squared = euclidean_distances(features, squared=True)
    return squared <= _NEAR**2 * squared.mean()
