"""Synthetic tables with known anomalies, and a trained detector as the service would use it."""

import msgspec
import numpy as np

from models.arrays import ANOMALY, UNLABELED
from models.checkpoint.calibration import Calibration
from models.tabular.scorer import TabularScorer, TabularState
from trainer.tabular import fit

# Six varying columns in very different units, one constant and one empty.
LEVEL = np.array([0, 1e6, 1e-3, 50, -7, 0, 3, np.nan])
UNIT = np.array([1, 0.5, 1e-5, 10, 2, 100, 0, 0])
CONSTANT = 6
KNOWN_KIND = np.array([0, 4.5, -4.5, 0, 0, 0, 0, 0])


def records(count, seed, shift=0.0, spread=1.0):
    noise = np.random.default_rng(seed).normal(size=(count, len(LEVEL)))
    return LEVEL + UNIT * (spread * noise + shift)


def table(usual=4000, hidden=120, labeled=12):
    """The labeled anomalies come first, and the hidden ones next."""
    values = np.vstack([records(labeled + hidden, 1, KNOWN_KIND), records(usual, 2)])
    return values, np.where(np.arange(len(values)) < labeled, ANOMALY, UNLABELED).astype(np.int8)


class Detector:
    def __init__(self, values, labels, **settings):
        self.values, self.labels = values, labels
        self.fit = fit(values, labels, **settings)
        state = msgspec.json.decode(msgspec.json.encode(self.fit.state), type=TabularState)
        self.raw = TabularScorer(state, self.fit.graph).raw
        self.calibration = Calibration.fit(self.fit.usual)

    def scores(self, values):
        return self.calibration.scores(self.raw(values))

    def flagged(self, values):
        return self.raw(values) >= self.fit.threshold
