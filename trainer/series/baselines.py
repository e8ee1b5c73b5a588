"""Fits each series' baseline to its usual points, and measures how far points depart from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from models.arrays import NORMAL, Flags, Floats, Indices
from models.series.baseline import WATCHED_ROWS, Baseline, Units
from models.table.scaling import Scaling
from trainer.series.envelope import IS_STEP, Caution, fit_envelope, quantiles
from trainer.series.history import FEWEST_POINTS, History, thinned

_MOST_POINTS = 10_000
_MOST_VALUES = 2_000_000
# The unit of a channel that was never present: whatever it reads later scales to 0.
_UNSEEN = 1e300

# A channel wanders fully once this share of its variance lies between the quarters of its
# history, and the ranges of the two halves differ by this share.
_VARIANCE_BETWEEN = 0.35
_RANGE_MOVED = 0.3
_WANDERING_LEEWAY = 6.0
# With fewer changes than this, the other levels of a channel may be faults.
_FEWEST_CHANGES = 6
# How much a channel wanders is a median over series, which this many pin down.
_LEEWAY_SERIES = 500
_TINY = 1e-12

_GAUSSIAN_ALERT_RATE = 1e-4
# About this many of a channel's watched statistics and sides can raise an alert independently.
_CHANCES_PER_CHANNEL = 8
_HIGHEST_ALERT_RATE = 1e-3


@dataclass(frozen=True)
class Baselines:
    own: dict[str, Baseline]
    pooled: Baseline

    def __getitem__(self, series: str) -> Baseline:
        return self.own.get(series, self.pooled)


class BaselineFitter:
    def __init__(self, history: History, outside_events: Flags) -> None:
        self._history = history
        self._most = min(_MOST_POINTS, _MOST_VALUES // history.channels)
        sample = thinned(np.flatnonzero(outside_events), 4 * self._most)
        self._resolution = _resolution(history.values(sample))

    def fit(self, usual: Flags, caution: Caution) -> Baselines:
        """A series with too few usual points is left to the pooled baseline."""
        history = self._history
        everyone = self._sample(np.flatnonzero(usual))
        own = {
            name: self._sample(points)
            for name in history.series
            if len(points := history.points_of(name, usual)) >= FEWEST_POINTS
        }
        samples = list(own.values()) or [everyone]
        some = thinned(np.arange(len(samples)), _LEEWAY_SERIES)
        leeway = _leeway(history.values(samples[number]) for number in some)
        pooled = self._baseline(everyone, caution, leeway)
        if len(history.series) == 1:
            return Baselines(dict.fromkeys(history.series, pooled), pooled)
        fitted = {name: self._baseline(points, caution, leeway) for name, points in own.items()}
        return Baselines(fitted, pooled)

    def _sample(self, points: Indices) -> Indices:
        if len(points) <= self._most:
            return points
        labeled_normal = points[self._history.labels[points] == NORMAL]
        return np.union1d(thinned(points, self._most), thinned(labeled_normal, self._most))

    def _baseline(self, points: Indices, caution: Caution, leeway: Floats) -> Baseline:
        values, previous = self._history.values(points), self._history.values(points - 1)
        low, high = quantiles(values, [caution.ignored_tail, 1 - caution.ignored_tail])
        scaling = self._scaling(values, low, high, leeway)
        present, paired = ~np.isnan(values), ~np.isnan(values - previous)
        steps = np.abs(scaling.apply(values) - scaling.apply(previous)) * paired
        units = Units(scaling, (steps.sum(axis=0) / np.maximum(paired.sum(axis=0), 1)).tolist())

        watched = np.concatenate(
            [
                _statistics(units, window).T.take(WATCHED_ROWS, axis=1).take(rows, axis=2).T
                for _, _, window, rows in self._history.windows(points)
            ]
        )
        if not paired.all():
            watched[~np.where(IS_STEP, paired[:, None], present[:, None])] = np.nan
        labeled_normal = self._history.labels[points] == NORMAL
        envelope = fit_envelope(
            watched, labeled_normal, caution, self._resolution / scaling.spread, leeway
        )
        return Baseline(units, *(np.nan_to_num(part).tolist() for part in (low, high, *envelope)))

    def _scaling(self, values: Floats, low: Floats, high: Floats, leeway: Floats) -> Scaling:
        """With a unit so wide that usual values stay in the linear part of the scale."""
        robust = Scaling.fit(values)
        reach = np.maximum(high - robust.centre, robust.centre - low)
        unit = np.max([4 * np.array(robust.spread), 1.5 * reach, self._resolution], axis=0)
        return Scaling(robust.centre, np.nan_to_num(unit * leeway, nan=_UNSEEN).tolist())


class Novelty(NamedTuple):
    size: Floats
    """Each point's largest departure, in spreads."""
    channel: Indices
    """Which channel has it."""


def measure_novelty(history: History, baselines: Baselines) -> Novelty:
    size, channel = np.zeros(len(history), np.float32), np.zeros(len(history), np.int32)
    for series, points, window, rows in history.windows(np.flatnonzero(history.scored)):
        baseline = baselines[series]
        departures = baseline.departures(_statistics(baseline.units, window))
        size[points] = departures.max(axis=1)[rows]
        channel[points] = departures.argmax(axis=1)[rows]
    return Novelty(size, channel)


def gaussian_limit(channels: int) -> float:
    """The novelty that one point in 10,000 reaches if every channel is Gaussian noise."""
    return NormalDist().inv_cdf(1 - _GAUSSIAN_ALERT_RATE / (_CHANCES_PER_CHANNEL * channels))


def alert_limit(usual: Floats, channels: int) -> float:
    """The Gaussian limit, raised if more than one usual point in 1,000 passes it."""
    # In a short history, one missed spike would be more than that share.
    share = max(_HIGHEST_ALERT_RATE, 5 / len(usual))
    return max(
        gaussian_limit(channels),
        float(np.quantile(usual.astype(np.float64), 1 - share, overwrite_input=True)),
    )


def _statistics(units: Units, window: Floats) -> Floats:
    """Laid out with time as the fastest axis: numpy is slow along an axis of a few channels."""
    return units.describe(np.asfortranarray(window)).statistics


def _leeway(series: Iterable[Floats]) -> Floats:
    """By what factor to widen each channel's usual range, given each series' usual values.

    A channel that wandered throughout its history, as temperatures do, will wander further.
    """
    wandering = np.median([_wandering(values) for values in series], axis=0).clip(0, 1)
    return 1 + (_WANDERING_LEEWAY - 1) * wandering**2


def _resolution(values: Floats) -> Floats:
    """The smallest move that each channel makes: 1 for a switch or a count, 0 if unknown."""
    smallest = np.zeros(values.shape[1])
    for channel, column in enumerate(values.T):
        known = column[~np.isnan(column)]
        levels = np.unique(known)
        if np.count_nonzero(np.diff(known)) >= _FEWEST_CHANGES or np.array_equal(levels, [0, 1]):
            smallest[channel] = np.diff(levels).min()
    return smallest


def _wandering(values: Floats) -> Floats:
    levels = Scaling.fit(values).apply(values)
    quarters = np.array([quarter.mean(axis=0) for quarter in np.array_split(levels, 4)])
    between = quarters.var(axis=0) / np.maximum(levels.var(axis=0), _TINY)
    # A slow cycle also differs between quarters, but it comes back to the same range.
    first, second = (np.quantile(half, [0.05, 0.95], axis=0) for half in np.array_split(levels, 2))
    whole = np.maximum(first[1], second[1]) - np.minimum(first[0], second[0])
    moved = np.abs(first - second).sum(axis=0) / np.maximum(whole, _TINY)
    return np.minimum(between / _VARIANCE_BETWEEN, moved / _RANGE_MOVED)
