"""Joins the members' scores into one, for training rows and as the served graph."""

from dataclasses import astuple, dataclass

import numpy as np
import onnx

from models.arrays import ANOMALY, Labels
from trainer.companions.fence import Fence
from trainer.companions.novelty import CENTRE, NEAREST, NEAREST_WHITENED
from trainer.export import graphs
from trainer.export.forest import forest_graph
from trainer.tabular.members import Members

# A record is flagged whatever the blend says, once the logarithm of its squared distance from the
# usual ones is this much above that of every unflagged training row.
_UNHEARD_OF = 0.5
# The floor climbs steeply to the threshold and slowly after it: strangeness alone should raise an
# alert, but not outrank the records that resemble known anomalies.
_FLOOR = """
    shortfalls = Gemm(input, slopes, offsets)
    shortfall = ReduceMin(shortfalls, last_axis)
    bent = LeakyRelu<alpha = 0.02>(shortfall)
    output = Sub(threshold, bent)
"""


@dataclass(frozen=True)
class Weights:
    """Each member's weight, in standard deviations of its score over the pool."""

    trees: float = 0.0
    policy: float = 0.0
    nearest: float = 0.0
    centre: float = 0.0


LABELED = Weights(trees=1.0, policy=0.35, nearest=0.1, centre=0.1)
# Trees taught by stand-ins would pile the strangest usual records up into a false bump.
UNSUPERVISED = Weights(policy=0.4, nearest=1.0, centre=0.3)
POLICY_ONLY = Weights(policy=1.0)


class Blend:
    def __init__(self, members: Members, labels: Labels, weights: Weights) -> None:
        self._members = members
        view, teams = members.view, members.teams
        self._novelty_columns = view.novelty_columns[[NEAREST, CENTRE]]
        scores = np.column_stack(
            [
                teams.held_out(members.forests.votes),
                teams.held_out(members.actions),
                view.rows[:, self._novelty_columns],
            ]
        )
        self._scale = np.array(astuple(weights)) / scores[labels != ANOMALY].std(axis=0).clip(0.02)
        self.held_out = scores @ self._scale
        """The blended score of each training row, from the teams that never saw it."""

    def graph(self, fence: Fence, threshold: float) -> onnx.ModelProto:
        """Features -> the score, [rows, 1]."""
        members, (trees, policy, *novelty) = self._members, self._scale
        agents = len(members.actions)
        mean_action = np.tile([policy / agents, 0], agents)[:, None]
        terms = [graphs.chain(members.policy, graphs.linear(mean_action, np.zeros(1)))]
        if trees:
            terms.append(forest_graph(members.forests.trees(weight=trees)))
        # Enough to lift the most usual record over the threshold, with room to spare.
        climb = 1.5 * (threshold - self.held_out.min()) + 1
        if any(novelty):
            weight = np.zeros((members.view.rows.shape[1], 1))
            weight[self._novelty_columns, 0] = novelty
            blended = graphs.summed(*terms, graphs.linear(weight, np.zeros(1)))
            score = graphs.greatest(blended, self._novelty_floor(threshold, climb))
        else:
            score = graphs.summed(*terms)
        inside = graphs.chain(fence.clip_graph(), members.view.graph, score)
        return graphs.summed(inside, fence.penalty_graph(climb))

    def _novelty_floor(self, threshold: float, climb: float) -> onnx.ModelProto:
        """Catches a new combination of values that are each within the fence."""
        view, measures = self._members.view, [NEAREST, NEAREST_WHITENED]
        columns, margin = view.novelty_columns[measures], _UNHEARD_OF * view.novelty_scale[measures]
        unflagged = self.held_out <= max(threshold, self.held_out.min())
        limit = view.rows[:, columns][unflagged].max(axis=0) + margin
        slopes = np.zeros((view.rows.shape[1], len(measures)))
        slopes[columns, range(len(measures))] = -climb / margin
        offsets = limit * climb / margin
        return graphs.from_text(
            _FLOOR, slopes=slopes, offsets=offsets, threshold=threshold, last_axis=[1]
        )
