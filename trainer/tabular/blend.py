"""Joins the members' scores into one, for training rows and as the served graph."""

from dataclasses import dataclass

import numpy as np
import onnx

from models.arrays import ANOMALY, Labels
from trainer import export
from trainer.companions.fence import Fence
from trainer.companions.forest import forest_graph
from trainer.companions.novelty import CENTRE, NEAREST
from trainer.tabular.members import Members


@dataclass(frozen=True)
class Weights:
    """Each member's weight, in standard deviations of its score over the pool."""

    trees: float = 0.0
    policy: float = 0.0
    nearest: float = 0.0
    centre: float = 0.0


LABELED = Weights(trees=1.0, policy=0.4, nearest=0.15, centre=0.1)
UNSUPERVISED = Weights(trees=0.5, policy=0.3, nearest=0.7, centre=0.2)
POLICY_ONLY = Weights(policy=1.0)


class Blend:
    def __init__(self, members: Members, labels: Labels, weights: Weights) -> None:
        self._members = members
        view, teams = members.view, members.teams
        self._novelty_columns = view.novelty_columns[[NEAREST, CENTRE]]
        self.novelty = view.rows[:, self._novelty_columns[0]]
        scores = np.column_stack(
            [
                teams.held_out(members.forests.votes),
                teams.held_out(members.actions),
                view.rows[:, self._novelty_columns],
            ]
        )
        spread = scores[labels != ANOMALY].std(axis=0).clip(0.02)
        self._scale = np.array([weights.trees, weights.policy, weights.nearest, weights.centre])
        self._scale /= spread
        self.held_out = scores @ self._scale
        """The blended score of each training row, from the teams that never saw it."""

    def graph(self, fence: Fence) -> onnx.ModelProto:
        """Features -> the score, [rows, 1]."""
        members, (trees, policy, *novelty) = self._members, self._scale
        agents = len(members.actions)
        mean_action = np.tile([policy / agents, 0], agents)[:, None]
        terms = [export.chain(members.policy, export.linear(mean_action, np.zeros(1)))]
        if trees:
            terms.append(forest_graph(members.forests.trees(weight=trees)))
        if any(novelty):
            weight = np.zeros((members.view.rows.shape[1], 1))
            weight[self._novelty_columns, 0] = novelty
            terms.append(export.linear(weight, np.zeros(1)))
        inside = export.chain(fence.clip_graph(), members.view.graph, export.summed(*terms))
        # Enough to lift the most usual record above the most anomalous one, with room to spare.
        climb = 1.5 * float(np.ptp(self.held_out)) + 1
        return export.summed(inside, fence.penalty_graph(climb))
