"""How far each point of the history departs from its baseline."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from trainer.series.baselines import Baselines
from trainer.series.history import History

_GAUSSIAN_ALERT_RATE = 1e-4
# About this many of a channel's watched statistics and sides can raise an alert independently.
_CHANCES_PER_CHANNEL = 8
_HIGHEST_ALERT_RATE = 1e-3


class Novelty(NamedTuple):
    size: Floats
    """Each point's largest departure, in spreads."""
    channel: Indices
    """Which channel has it."""


def measure_novelty(history: History, baselines: Baselines) -> Novelty:
    size, channel = np.zeros(len(history)), np.zeros(len(history), int)
    for series, points, window, rows in history.windows(np.flatnonzero(history.scored)):
        baseline = baselines[series]
        departures = baseline.departures(baseline.units.describe(window).statistics)[rows]
        size[points], channel[points] = departures.max(axis=1), departures.argmax(axis=1)
    return Novelty(size, channel)


def gaussian_limit(channels: int) -> float:
    """The novelty that one point in 10,000 reaches if every channel is Gaussian noise."""
    return NormalDist().inv_cdf(1 - _GAUSSIAN_ALERT_RATE / (_CHANCES_PER_CHANNEL * channels))


def alert_limit(usual: Floats, channels: int) -> float:
    """The Gaussian limit, raised if more than one usual point in 1,000 passes it."""
    # In a short history, one missed spike would be more than that share.
    share = max(_HIGHEST_ALERT_RATE, 5 / len(usual))
    return max(gaussian_limit(channels), float(np.quantile(usual, 1 - share)))
