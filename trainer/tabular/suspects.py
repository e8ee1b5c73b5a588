"""Which unlabeled rows are probably anomalies, going by a rough score."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import beta

from models.arrays import ANOMALY, UNLABELED, Floats, Indices, Labels

_MOST = 0.12
_USUAL_BELOW = 0.85


def hidden_share(scores: Floats, labels: Labels) -> float:
    """The share of the unlabeled rows that are anomalies like the labeled ones.

    If a share r of the labeled anomalies reach some score, so does a share r of the hidden ones.
    The share of unlabeled rows that reach it, divided by r, is therefore an upper bound. Each
    labeled anomaly's score gives one such bound, and the lowest is the estimate.
    """
    known, pool = np.sort(scores[labels == ANOMALY])[::-1], np.sort(scores[labels == UNLABELED])
    if not len(known) or not len(pool):
        return 0.0
    above = len(pool) - np.searchsorted(pool, known)
    rank = np.arange(1, len(known) + 1)
    recall = beta.median(rank, len(known) + 1 - rank)
    bounds = (above + 1 + np.sqrt(above)) / len(pool) / recall
    return min(float(bounds[rank >= len(known) / 5].min()), _MOST)


@dataclass(frozen=True)
class Suspects:
    ranked: Indices
    """The unlabeled rows, most suspect first."""
    share: float
    """The estimated share of them that are anomalies."""

    @classmethod
    def by(cls, scores: Floats, labels: Labels) -> Suspects:
        """From held-out scores."""
        pool = np.flatnonzero(labels == UNLABELED)
        if not len(pool):
            return cls(pool, 0.0)
        # Scores that miss many labeled anomalies make the estimate too high, and are poor guides.
        caught = scores[labels == ANOMALY] > np.quantile(scores[pool], _USUAL_BELOW)
        reliability = (caught.sum() + 1) / (len(caught) + 1)
        return cls(pool[np.argsort(-scores[pool])], reliability * hidden_share(scores, labels))

    def top(self, times: float, at_least: float = 0.0) -> Indices:
        """The most suspect rows, `times` as many as the estimate."""
        return self.ranked[: int(max(times * self.share, at_least) * len(self.ranked))]
