"""Scores and reasons for points, each in the context of the points before it."""

from typing import Any

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.manifest import Manifest
from models.checkpoint.model import DriftLimits, Model, Scored
from models.checkpoint.reasons import Explainer, Explanation
from models.errors import Notice, listed
from models.monitoring.profile import SERIES_WINDOW
from models.series.downtime import NO_DOWNTIME, Downtime
from models.series.format1 import Format1Scorer, Format1State
from models.series.newcomers import Loan
from models.series.reasons import explanations
from models.series.scorer import NO_LOANS, Loans, SeriesScorer
from models.series.state import SeriesState
from models.series.timeline import Arranged, Timelines, arrange, check_rate, check_repeats
from models.series.windows import Runs
from models.table.batch import Batch
from models.table.reader import SOLE_SERIES


class SeriesModel(Model):
    context_points: int
    drift_limits = DriftLimits(fewest_rows=SERIES_WINDOW, outside_share=0.25)

    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        super().__init__(manifest, graph)
        state = manifest.detector
        assert isinstance(state, SeriesState | Format1State) and manifest.timing
        self.scorer = (
            SeriesScorer(state, graph)
            if isinstance(state, SeriesState)
            else Format1Scorer(state, graph)
        )
        self.timing, self.context_points = manifest.timing, self.scorer.context
        self.explainer = Explainer(manifest)

    def score(
        self, batch: Batch, *, explain: bool = False, downtime: Downtime = NO_DOWNTIME
    ) -> Scored:
        sent, notices = arrange_batch(batch)
        seen = sent.timelines.own_paces(fewest_points=2)
        seen = {name: each for name, each in seen.items() if name not in self.timing.own_pauses}
        for pace, step in zip(seen.values(), self.timing.steps_of(list(seen)), strict=True):
            notices += check_rate(pace.step, step)
        view = self.view(sent.timelines, batch.values[sent.rows], downtime)
        scored = view.results(batch, sent, np.arange(len(sent.rows)), explain=explain)
        scored.notices[:0] = notices
        return scored

    def probe(self, values: Floats) -> Floats:
        timelines = Timelines.of(SOLE_SERIES, self.timing.step * np.arange(len(values)))
        return self.view(timelines, values).scores(np.array([len(values) - 1]))

    def view(
        self,
        timelines: Timelines,
        values: Floats,
        downtime: Downtime = NO_DOWNTIME,
        loans: Loans = NO_LOANS,
    ) -> View:
        """`values` has a row for every point of the timelines."""
        starts = timelines.run_starts(self.timing.pauses_of(timelines.names))
        # A checkpoint of format 1 keeps the scores that it always gave.
        if downtime and isinstance(self.scorer, SeriesScorer):
            starts = np.union1d(starts, downtime.restarts(timelines))
        return View(
            self, Runs(timelines, self.manifest.features.expand(values), starts), values, loans
        )


class View:
    """Some series as one version sees them. Its methods take points in rising order."""

    def __init__(self, model: SeriesModel, runs: Runs, values: Floats, loans: Loans) -> None:
        self._model, self.runs, self._values, self._loans = model, runs, values, loans

    def scores(self, points: Indices) -> Floats:
        raw = self._model.scorer.score(self.runs, points, self._loans)
        return self._model.manifest.calibration.scores(raw)

    def settle(self, owners: Indices) -> dict[str, Loan]:
        """The lasting loans of these series of the timelines, which hold all their first points."""
        names = [self.runs.timelines.names[owner] for owner in owners]
        return dict(zip(names, self._model.scorer.settle(self.runs, owners), strict=True))

    def turns(self, points: Indices) -> Flags:
        return self._model.scorer.turns(self.runs, points, self._loans)

    def explanations(self, points: Indices) -> list[Explanation]:
        model = self._model
        found = model.scorer.findings(self.runs, points, self._loans)
        return explanations(model.manifest.features, model.explainer, self._values[points], found)

    def results(self, batch: Batch, sent: Arranged, places: Indices, *, explain: bool) -> Scored:
        """For the batch's rows. The points that were `sent` lie at `places` of the timelines."""
        scores = self.scores(places)
        scored = unscored(batch)
        scored.scores, missing = scores[sent.points], np.isnan(scores)
        scored.fresh = np.zeros(len(sent.points), bool)
        scored.fresh[sent.rows] = ~missing
        if explain:
            why = self.explanations(places)
            scored.explanations = [None if missing[each] else why[each] for each in sent.points]
        knows = self._model.scorer.knows
        if unseen := [series for series in self.runs.timelines.names if not knows(series)]:
            detail = f"Training saw no series {listed(unseen)}, so it is judged with less to go by."
            scored.notices.append(Notice("unseen_series", detail))
        if missing.any():
            rows = missing[sent.points]
            detail = f"{rows.sum():,} points have no score, as too few of their series came before."
            scored.notices.append(Notice("too_little_context", detail, int(rows.argmax()) + 1))
        return scored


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
