"""Scores and reasons for points, each in the context of the points before it."""

from typing import Any

import numpy as np

from models.arrays import Floats, Indices
from models.checkpoint.manifest import Manifest
from models.checkpoint.model import DriftLimits, Model, Scored
from models.checkpoint.reasons import Explainer, Explanation, deviations
from models.errors import Notice, listed
from models.monitoring.profile import SERIES_WINDOW
from models.series.scorer import SeriesScorer, Wanted
from models.series.state import SeriesState
from models.series.timeline import Arranged, Timelines, arrange, check_rate, check_repeats
from models.table.batch import Batch
from models.table.reader import SOLE_SERIES


class SeriesModel(Model):
    context_points: int
    drift_limits = DriftLimits(fewest_rows=SERIES_WINDOW, outside_share=0.25)

    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        super().__init__(manifest, graph)
        assert isinstance(manifest.detector, SeriesState) and manifest.timing
        self.timing, self.context_points = manifest.timing, manifest.timing.context_points
        self.scorer = SeriesScorer(manifest.detector, graph)
        self._explainer = Explainer(manifest)

    def score(self, batch: Batch, *, explain: bool = False) -> Scored:
        sent, notices = arrange_batch(batch)
        timelines, everyone = sent.timelines, np.arange(len(sent.rows))
        seen = timelines.own_steps(fewest_points=2)
        for pace, step in zip(seen.values(), self.timing.steps_of(list(seen)), strict=True):
            notices += check_rate(pace, step)
        scored = self.score_within(
            batch, sent, timelines, batch.values[sent.rows], everyone, explain=explain
        )
        scored.notices[:0] = notices
        return scored

    def score_within(
        self,
        batch: Batch,
        sent: Arranged,
        timelines: Timelines,
        values: Floats,
        places: Indices,
        *,
        explain: bool,
    ) -> Scored:
        """The points that were `sent` lie at `places` of `timelines`, among their context."""
        scores = self.score_points(timelines, values, places)
        scored = unscored(batch)
        scored.scores, missing = scores[sent.points], np.isnan(scores)
        scored.fresh = np.zeros(len(sent.points), bool)
        scored.fresh[sent.rows] = ~missing
        if explain:
            why = self.explain_points(timelines, values, places)
            scored.explanations = [None if missing[each] else why[each] for each in sent.points]
        if unseen := [series for series in timelines.names if not self.scorer.knows(series)]:
            detail = f"Training saw no series {listed(unseen)}, so the pooled baseline is used."
            scored.notices.append(Notice("unseen_series", detail))
        if missing.any():
            rows = missing[sent.points]
            detail = (
                f"{rows.sum():,} points have no score: each needs "
                f"{self.timing.warmup_points} earlier points, with no long gap between them."
            )
            scored.notices.append(Notice("too_little_context", detail, int(rows.argmax()) + 1))
        return scored

    def probe(self, values: Floats) -> Floats:
        raw = self.scorer.raw(self.manifest.features.expand(values), SOLE_SERIES, len(values) - 1)
        return self.manifest.calibration.scores(raw)

    def score_points(self, timelines: Timelines, values: Floats, points: Indices) -> Floats:
        """For `points` in rising order. `values` has a row for every point of the timelines."""
        features = self.manifest.features.expand(values)
        raw = self.scorer.score(features, self._wanted(timelines, points))
        return self.manifest.calibration.scores(raw)

    def explain_points(
        self, timelines: Timelines, values: Floats, points: Indices
    ) -> list[Explanation]:
        features = self.manifest.features.expand(values)
        blame = np.nan_to_num(self.scorer.departures(features, self._wanted(timelines, points)))
        explanations = []
        for point, owner, blamed in zip(points, timelines.owners(points), blame, strict=True):
            usual = self.scorer.usual_range(timelines.names[owner])
            away, weights = deviations(features[point], *usual), self._explainer.per_column(blamed)
            explanations.append(self._explainer.explanation(values[point], weights, away, usual))
        return explanations

    def _wanted(self, timelines: Timelines, points: Indices) -> Wanted:
        starts = timelines.run_starts(self.timing.steps_of(timelines.names))
        depths = points - starts[starts.searchsorted(points, side="right") - 1]
        baselines = self.scorer.baselines_of(timelines.names)[timelines.owners(points)]
        return Wanted(points, depths, baselines)


def arrange_batch(batch: Batch) -> tuple[Arranged, list[Notice]]:
    """With a warning about repeated times."""
    assert batch.points
    sent = arrange(batch.points.series, batch.points.times)
    if len(sent.rows) == len(sent.points):
        return sent, []
    values, first_rows = np.nan_to_num(batch.values), sent.rows[sent.points]
    return sent, check_repeats(first_rows, (values != values[first_rows]).sum(axis=1) > 0)


def unscored(batch: Batch) -> Scored:
    assert batch.points
    series, stamps = batch.points.series, batch.points.stamps
    keys: dict[str, list[Any] | None] = {"series": series} if any(series) else {}
    return Scored(np.full(len(stamps), np.nan), keys | {"timestamp": stamps})
