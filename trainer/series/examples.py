"""Chooses the points to learn from, and the folds that give out-of-sample scores."""

from dataclasses import dataclass

import numpy as np

from models.arrays import NORMAL, Flags, Indices
from trainer.series.history import History, thinned
from trainer.series.incidents import Incidents

FOLDS = 3
# The fold of the points that every model learns from.
NO_FOLD = -1

_FEWEST_POINTS, _MOST_POINTS = 512, 24_000
_MOST_VALUES = 30_000_000
_BLOCKS_PER_FOLD = 4
_STRIP = 16


@dataclass(frozen=True)
class Examples:
    """One entry for each of `points`."""

    points: Indices
    anomalous: Flags
    confirmed: Flags
    """Labeled normal."""
    fold: Indices

    def seen_without(self, fold: int | None) -> Flags:
        """The examples for a model that leaves out `fold`, unless that leaves it only one class."""
        seen = self.fold != fold
        for kind in (self.anomalous, ~self.anomalous):
            if not seen[kind].any():
                seen |= kind
        return seen


def assign_folds(history: History, incidents: Incidents) -> Indices:
    """Whole incidents and long blocks, since neighbouring points give each other away."""
    blocks = np.arange(len(history)) * FOLDS * _BLOCKS_PER_FOLD // len(history)
    incident_folds = incidents.ids % FOLDS if incidents.ids.max() > 0 else NO_FOLD
    return np.where(incidents.ids >= 0, incident_folds, blocks % FOLDS)


def choose_examples(
    history: History, anomalous: Flags, usual: Flags, folds: Indices, columns: int
) -> Examples:
    most = int(np.clip(_MOST_VALUES // columns, _FEWEST_POINTS, _MOST_POINTS))
    confirmed = history.labels == NORMAL
    # In strips, so that a point's successor is mostly there for the agent to move to.
    pool = np.flatnonzero(usual)
    strip = np.arange(len(pool)) // _STRIP
    strips = thinned(np.unique(strip), most // _STRIP)
    points = np.unique(
        np.concatenate(
            [
                pool[np.isin(strip, strips)],
                thinned(np.flatnonzero(anomalous), most // 4),
                thinned(np.flatnonzero(usual & confirmed), most // 4),
            ]
        )
    )
    return Examples(points, anomalous[points], confirmed[points], folds[points])
