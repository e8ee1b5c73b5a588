"""Made-up sensors, and a detector that is small enough to train in a moment."""

from dataclasses import dataclass

import numpy as np

from models.checkpoint.calibration import Calibration
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.timeline import Timelines
from models.series.windows import Runs
from models.table.times import SECOND
from trainer.fit import Fit
from trainer.series import training
from trainer.series.history import History

SMALL = SeriesOptions(encoder_depth=2, encoder_steps=5, agent_steps=150)
MINUTE = 60 * SECOND
# A Monday, at midnight in UTC.
START = 1_704_067_200 * SECOND


def sines(points, channels=3, seed=0):
    """Cycles of amplitude 2 around 20, 30, 40 and so on, with noise of 0.3."""
    time, channel = np.arange(points)[:, None], np.arange(channels)
    noise = np.random.default_rng(seed).normal(0, 0.3, (points, channels))
    return 20 + 10 * channel + 2 * np.sin(2 * np.pi * time / (50 + 13 * channel)) + noise


def noise(points, channels=3, seed=0):
    return np.random.default_rng(seed).normal(size=(points, channels))


@dataclass
class Series:
    values: np.ndarray
    labels: np.ndarray
    name: str
    times: np.ndarray


def series_of(values, anomalies=(), normal=(), name="pump", times=None):
    """A point a minute, unless `times` says otherwise."""
    labels = np.zeros(len(values), np.int8)
    for points in anomalies:
        labels[points] = 1
    for points in normal:
        labels[points] = -1
    times = START + MINUTE * np.arange(len(values)) if times is None else times
    return Series(np.reshape(values, (len(values), -1)) * 1.0, labels, name, times)


def runs_of(*series):
    bounds = np.cumsum([0, *(len(each.times) for each in series)])
    times = np.concatenate([each.times for each in series])
    timelines = Timelines([each.name for each in series], bounds, times)
    pace = timelines.usual_pace()
    starts = timelines.run_starts(np.full(len(series), pace.pause if pace else 1))
    return Runs(timelines, np.concatenate([each.values for each in series]), starts)


def history_of(*series, alerted=None, zone="UTC"):
    runs, labels = runs_of(*series), np.concatenate([each.labels for each in series])
    steps = np.full(len(series), runs.timelines.usual_pace().step)
    alerted = np.zeros(len(labels), bool) if alerted is None else alerted
    return History(runs, steps, labels, alerted, zone)


@dataclass
class Trained:
    fit: Fit
    scorer: SeriesScorer
    new_levels: list

    def raw(self, values, first=0, **settings):
        runs = runs_of(series_of(values, **settings))
        return self.scorer.score(runs, np.arange(first, len(values)))

    def flags(self, values, **settings):
        return self.raw(values, **settings) >= self.fit.threshold

    def findings(self, values, point, **settings):
        return self.scorer.findings(runs_of(series_of(values, **settings)), np.array([point]))

    def calibrated(self, raw):
        return Calibration.fit(self.fit.usual).scores(raw)


def train(*series, options=SMALL, alerted=None, zone="UTC", **settings):
    history = history_of(*series, alerted=alerted, zone=zone)
    fit, _, new_levels = training.train(history, options=options, **settings)
    return Trained(fit, SeriesScorer(fit.state, fit.graph), new_levels)
