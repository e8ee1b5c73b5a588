"""A loaded checkpoint: values in, calibrated scores out."""

from collections.abc import Iterator

import numpy as np

from models.arrays import Floats, Indices
from models.checkpoint.manifest import Manifest, Timing
from models.series.scorer import SeriesScorer
from models.series.state import SeriesState
from models.series.timeline import run_bounds
from models.tabular.scorer import TabularScorer

# Bounds the memory that the features of a large request take.
_BLOCK_ROWS = 8_192


class Model:
    """Has the scorer of its kind: `tabular` or `series`."""

    tabular: TabularScorer
    series: SeriesScorer
    timing: Timing

    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        self.manifest = manifest
        self.is_series = manifest.timing is not None
        if isinstance(manifest.detector, SeriesState):
            assert manifest.timing
            self.series, self.timing = SeriesScorer(manifest.detector, graph), manifest.timing
        else:
            self.tabular = TabularScorer(manifest.detector, graph)

    def raw(self, values: Floats) -> Floats:
        """Uncalibrated scores of independent records."""
        if len(values) <= _BLOCK_ROWS:
            return self.tabular.raw(self.manifest.features.expand(values))
        starts = range(0, len(values), _BLOCK_ROWS)
        return np.concatenate([self.raw(values[start : start + _BLOCK_ROWS]) for start in starts])

    def score_records(self, values: Floats) -> Floats:
        return self.manifest.calibration.scores(self.raw(values)) if len(values) else np.empty(0)

    def score_points(self, series: str, times: Indices, values: Floats, first: int = 0) -> Floats:
        """Scores of one series' points from `first` on; NaN where context is lacking."""
        runs = self.runs(series, times, values, first)
        raw = [self.series.raw(features, series, skipped) for features, skipped in runs]
        return self.manifest.calibration.scores(np.concatenate(raw))

    def runs(
        self, series: str, times: Indices, values: Floats, first: int
    ) -> Iterator[tuple[Floats, int]]:
        """The features of each run that reaches `first`, and how many of them are only context."""
        for start, stop in run_bounds(times, self.timing.step_of(series)):
            if stop > first:
                start = max(start, first - self.timing.context_points)
                yield self.manifest.features.expand(values[start:stop]), max(0, first - start)

    def probe_scores(self, values: Floats) -> Floats:
        if not self.is_series:
            return self.score_records(values)
        times = np.arange(len(values)) * self.timing.step_of("")
        return self.score_points("", times, values, first=len(values) - 1)
