"""Joins the members' scores into one, for training rows and as the served graph."""

from collections.abc import Sequence

import numpy as np
import onnx

from models.arrays import ANOMALY, Labels
from trainer.companions.fence import Fence
from trainer.companions.novelty import NEAREST, NEAREST_WHITENED
from trainer.export import graphs
from trainer.members import Member, Weights
from trainer.tabular.members.distances import Distance
from trainer.tabular.training_set import TrainingSet

# A record is flagged whatever the blend says, once the logarithm of its squared distance from the
# usual ones is this much above that of every unflagged training row.
_FLOOR_MARGIN = 0.5
# The floor climbs steeply to the threshold and slowly after it: strangeness alone should raise an
# alert, but not outrank the records that resemble known anomalies.
_FLOOR = """
    shortfalls = Gemm(input, slopes, offsets)
    shortfall = ReduceMin(shortfalls, last_axis)
    bent = LeakyRelu<alpha = 0.02>(shortfall)
    output = Sub(threshold, bent)
"""


class Blend:
    def __init__(
        self,
        data: TrainingSet,
        members: Sequence[Member[TrainingSet]],
        weights: Weights,
        labels: Labels,
    ) -> None:
        """Members with no weight are left out. `labels` are the user's, without stand-ins."""
        by_name = {member.name: member for member in members}
        weights = {name: weight for name, weight in weights.items() if weight}
        self._view, self._members = data.view, [by_name[name] for name in weights]
        scores = np.column_stack([data.held_out(member) for member in self._members])
        spreads = scores[labels != ANOMALY].std(axis=0).clip(0.02)
        self._scales = np.array(list(weights.values())) / spreads
        self.held_out = scores @ self._scales
        """The blended score of each training row, from the teams that never saw it."""

    def graph(self, fence: Fence, threshold: float) -> onnx.ModelProto:
        """Features -> the score, [rows, 1]."""
        terms = zip(self._members, self._scales, strict=True)
        score = graphs.summed(*(member.graph(scale) for member, scale in terms))
        # Enough to lift the most usual record over the threshold, with room to spare.
        climb = 1.5 * (threshold - self.held_out.min()) + 1
        # The floor goes by distance too, so a blend without distances goes without it.
        if any(isinstance(member, Distance) for member in self._members):
            score = graphs.greatest(score, self._novelty_floor(threshold, climb))
        inside = graphs.chain(fence.clip_graph(), self._view.graph, score)
        return graphs.summed(inside, fence.penalty_graph(climb))

    def _novelty_floor(self, threshold: float, climb: float) -> onnx.ModelProto:
        """Catches a new combination of values that are each within the fence."""
        view, measures = self._view, [NEAREST, NEAREST_WHITENED]
        columns, margin = (
            view.novelty_columns[measures],
            _FLOOR_MARGIN * view.novelty_scale[measures],
        )
        unflagged = self.held_out <= max(threshold, self.held_out.min())
        limit = view.rows[:, columns][unflagged].max(axis=0) + margin
        slopes = np.zeros((view.rows.shape[1], len(measures)))
        slopes[columns, range(len(measures))] = -climb / margin
        offsets = limit * climb / margin
        return graphs.from_text(
            _FLOOR, slopes=slopes, offsets=offsets, threshold=threshold, last_axis=[1]
        )
