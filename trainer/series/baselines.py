"""Fits each series' baseline to its usual points."""

from dataclasses import dataclass

import numpy as np

from models.arrays import NORMAL, Flags, Floats, Indices
from models.series.baseline import WATCHED_ROWS, Baseline, Units
from models.table.scaling import Scaling
from trainer.series import channels
from trainer.series.envelope import IS_STEP, Trust, fit_envelope, quantiles
from trainer.series.history import FEWEST_POINTS, History, thinned

_MOST_POINTS = 10_000
_MOST_VALUES = 2_000_000
# The unit of a channel that was never present: whatever it reads later scales to 0.
_UNSEEN = 1e300


@dataclass(frozen=True)
class Baselines:
    own: dict[str, Baseline]
    pooled: Baseline

    def __getitem__(self, series: str) -> Baseline:
        return self.own.get(series, self.pooled)


class BaselineFitter:
    def __init__(self, history: History, outside_incidents: Flags) -> None:
        self._history = history
        self._most = min(_MOST_POINTS, _MOST_VALUES // history.channels)
        sample = thinned(np.flatnonzero(outside_incidents), 4 * self._most)
        self._resolution = channels.resolution(history.values(sample))

    def fit(self, usual: Flags, trust: Trust) -> Baselines:
        """A series with too few usual points is left to the pooled baseline."""
        history = self._history
        everyone = self._sample(np.flatnonzero(usual))
        own = {
            name: self._sample(points[usual[points]])
            for name, points in history.series.items()
            if usual[points].sum() >= FEWEST_POINTS
        }
        leeway = channels.leeway(history.values(points) for points in own.values() or [everyone])
        pooled = self._baseline(everyone, trust, leeway)
        if len(history.series) == 1:
            return Baselines(dict.fromkeys(history.series, pooled), pooled)
        fitted = {name: self._baseline(points, trust, leeway) for name, points in own.items()}
        return Baselines(fitted, pooled)

    def _sample(self, points: Indices) -> Indices:
        confirmed = points[self._history.labels[points] == NORMAL]
        return np.union1d(thinned(points, self._most), thinned(confirmed, self._most))

    def _baseline(self, points: Indices, trust: Trust, leeway: Floats) -> Baseline:
        values, previous = self._history.values(points), self._history.values(points - 1)
        low, high = quantiles(values, [trust.tail, 1 - trust.tail])
        scaling = self._scaling(values, low, high, leeway)
        present, paired = ~np.isnan(values), ~np.isnan(values - previous)
        steps = np.abs(scaling.apply(values) - scaling.apply(previous)) * paired
        units = Units(scaling, (steps.sum(axis=0) / np.maximum(paired.sum(axis=0), 1)).tolist())

        watched = np.concatenate(
            [
                units.describe(window).statistics[rows][:, WATCHED_ROWS]
                for _, _, window, rows in self._history.windows(points)
            ]
        )
        watched[~np.where(IS_STEP, paired[:, None], present[:, None])] = np.nan
        confirmed = self._history.labels[points] == NORMAL
        envelope = fit_envelope(
            watched, confirmed, trust, self._resolution / scaling.spread, leeway
        )
        return Baseline(units, *(np.nan_to_num(part).tolist() for part in (low, high, *envelope)))

    def _scaling(self, values: Floats, low: Floats, high: Floats, leeway: Floats) -> Scaling:
        """With a unit so wide that usual values stay in the linear part of the scale."""
        robust = Scaling.fit(values)
        reach = np.maximum(high - robust.centre, robust.centre - low)
        unit = np.max([4 * np.array(robust.spread), 1.5 * reach, self._resolution], axis=0)
        return Scaling(robust.centre, np.nan_to_num(unit * leeway, nan=_UNSEEN).tolist())
