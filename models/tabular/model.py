"""Scores and reasons for independent records."""

from functools import cached_property

import numpy as np

from models.arrays import Floats
from models.checkpoint.manifest import Manifest
from models.checkpoint.model import DriftLimits, Model, Scored
from models.checkpoint.reasons import Explainer, Explanation, deviations
from models.series.downtime import NO_DOWNTIME, Downtime
from models.table.batch import Batch
from models.table.schema import NUMERIC
from models.tabular.scorer import TabularScorer, TabularState

# Bounds the memory that the features of a large request take.
_BLOCK_ROWS = 8_192
# Of a wide table, only the columns furthest from usual are tried as reasons.
_MOST_TRIED = 64
# Where two columns each suffice, resetting one changes nothing; its effect alone still shows it.
_WEIGHT_ALONE = 0.3


class TabularModel(Model):
    drift_limits = DriftLimits(fewest_rows=50, outside_share=0.04)

    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        super().__init__(manifest, graph)
        assert isinstance(manifest.detector, TabularState)
        self._scorer = TabularScorer(manifest.detector, graph)
        self._explainer = Explainer(manifest)
        self._typical = np.array([profile.typical for profile in manifest.profiles])
        self.usual_range = np.array(manifest.reason_basis.low), np.array(manifest.reason_basis.high)

    def score(
        self, batch: Batch, *, explain: bool = False, downtime: Downtime = NO_DOWNTIME
    ) -> Scored:
        scored = Scored(self.score_values(batch.values), {"record_id": batch.ids})
        if explain:
            scored.explanations = [self.explain(row) for row in batch.values]
        return scored

    def probe(self, values: Floats) -> Floats:
        return self.score_values(values)

    def score_values(self, values: Floats) -> Floats:
        return self.manifest.calibration.scores(self._raw(values)) if len(values) else np.empty(0)

    def _raw(self, values: Floats) -> Floats:
        if len(values) <= _BLOCK_ROWS:
            return self._scorer.raw(self.manifest.features.expand(values))
        starts = range(0, len(values), _BLOCK_ROWS)
        return np.concatenate([self._raw(values[start : start + _BLOCK_ROWS]) for start in starts])

    def explain(self, values: Floats) -> Explanation:
        """Credits a column with what the score loses when it alone is made usual."""
        away = deviations(self.manifest.features.expand(values[None])[0], *self.usual_range)
        tried = np.argsort(-self._explainer.per_column(np.abs(away)))[:_MOST_TRIED]
        one_hot, typical = np.arange(len(values)) == tried[:, None], self._typical
        lowest, highest = self._column_range
        just_usual = np.fmin(np.fmax(values, lowest), highest)
        trials = [
            np.where(one_hot, *each)
            for each in ((typical, values), (just_usual, values), (values, typical))
        ]
        raw = self._raw(np.vstack([values, typical, *trials]))
        at_median, at_edge, alone = raw[2:].reshape(3, -1)
        weights = np.zeros(len(values))
        weights[tried] = 2 * raw[0] - at_median - at_edge + _WEIGHT_ALONE * (alone - raw[1])
        return self._explainer.explanation(values, weights, away, self.usual_range)

    @cached_property
    def _column_range(self) -> tuple[Floats, Floats]:
        """For a category or a time, the usual range is just the typical value."""
        features, lowest, highest = self.manifest.features, *np.tile(self._typical, (2, 1))
        for feature, column in enumerate(features.sources):
            if features.encodings[column].column.type in NUMERIC:
                lowest[column], highest[column] = (end[feature] for end in self.usual_range)
        return lowest, highest
