"""Made-up sensors, and a detector that is small enough to train in a moment."""

from dataclasses import dataclass

import msgspec
import numpy as np

from models.checkpoint.calibration import Calibration
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.state import SeriesState
from trainer.fit import Fit
from trainer.series import Run, fit

SMALL = SeriesOptions(encoder_depth=2, encoder_steps=5, agent_steps=150, trees=12)


def sines(points, channels=3, seed=0):
    """Cycles of amplitude 2 around 20, 30, 40 and so on, with noise of 0.3."""
    time, channel = np.arange(points)[:, None], np.arange(channels)
    noise = np.random.default_rng(seed).normal(0, 0.3, (points, channels))
    return 20 + 10 * channel + 2 * np.sin(2 * np.pi * time / (50 + 13 * channel)) + noise


def run_of(values, anomalies=(), normal=(), series="pump"):
    labels = np.zeros(len(values), np.int8)
    for points in anomalies:
        labels[points] = 1
    for points in normal:
        labels[points] = -1
    return Run(series, values, labels)


def with_dips(values, stretches):
    """Channel 1 stays at the bottom of its usual range, where novelty alone hardly looks."""
    for stretch in stretches:
        values[stretch, 1] = 28.7 + np.random.default_rng(0).normal(0, 0.3, len(values))[stretch]
    return values


@dataclass
class Trained:
    fit: Fit
    scorer: SeriesScorer

    def flags(self, values, series="pump"):
        return self.scorer.raw(values, series) >= self.fit.threshold

    def calibrated(self, raw):
        return Calibration.fit(self.fit.usual).scores(raw)


def train(*runs, options=SMALL, **settings):
    """The scorer gets the state by way of JSON, as it does from a checkpoint."""
    fitted = fit(runs, options=options, **settings)
    state = msgspec.json.decode(msgspec.json.encode(fitted.state), type=SeriesState)
    return Trained(fitted, SeriesScorer(state, fitted.graph))
