"""Scores runs of points with a trained time-series detector."""

import numpy as np

from models.arrays import Floats
from models.checkpoint.runtime import Runtime
from models.series.baseline import Baseline
from models.series.state import SeriesState
from models.series.statistics import pieces


class SeriesScorer:
    """`values` is one run, [points, channels] in raw units; results start at its point `first`."""

    def __init__(self, state: SeriesState, graph: bytes) -> None:
        self._state = state
        self._runtime = Runtime(graph)

    def knows(self, series: str) -> bool:
        """Whether the series has a baseline of its own."""
        return series in self._state.baselines

    def raw(self, values: Floats, series: str, first: int = 0) -> Floats:
        """Raw scores; NaN for points with fewer than `warmup_points` before them."""
        state, baseline = self._state, self._baseline(series)
        scores = np.full(max(0, len(values) - first), np.nan)
        for points, window in pieces(values, max(first, state.warmup_points)):
            description = baseline.units.describe(window)
            novelty = baseline.departures(description.statistics).max(axis=1)
            opinions = self._runtime.run(state.inputs.table(description)) if state.inputs else None
            scores[points.start - first : points.stop - first] = state.blend.score(
                novelty, opinions
            )
        return scores

    def blame(self, values: Floats, series: str, first: int = 0) -> Floats:
        """[points, channels]: how far each channel departs from its baseline, in spreads."""
        baseline = self._baseline(series)
        blame = np.zeros((max(0, len(values) - first), values.shape[1]))
        for points, window in pieces(values, first):
            statistics = baseline.units.describe(window).statistics
            blame[points.start - first : points.stop - first] = baseline.departures(statistics)
        return blame

    def usual_range(self, series: str) -> tuple[Floats, Floats]:
        """Where 99% of each channel's usual values lie, in raw units."""
        baseline = self._baseline(series)
        return np.array(baseline.low), np.array(baseline.high)

    def _baseline(self, series: str) -> Baseline:
        return self._state.baselines.get(series, self._state.pooled)
