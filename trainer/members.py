"""The contract of a member: a model whose score is one weighted term of a detector's score.

To add one for tables, subclass `Member` in a file under `tabular/members/`, and name it in that
package's `MEMBERS`. Training, export, the learning curves, the benchmark's ablation and the
contract tests all follow that list. A blend is a mapping from members' names to weights, so leaving
a name out ablates that member without training again. For series, the agent is the one member.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import onnx

from models.arrays import Floats
from models.monitoring.evaluation import LearningCurve
from trainer.fit import Progress, part_of

type Weights = Mapping[str, float]


class Member[TrainingSet](ABC):
    """A member is trained once for each team, on the rows that the team sees."""

    name: ClassVar[str]
    weight: float
    """Its weight in the default blend."""
    curves: Sequence[LearningCurve] = ()

    @abstractmethod
    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        """Fits it. It may build on the members that come `earlier` in the list."""

    @abstractmethod
    def scores(self, inputs: Floats) -> Floats:
        """[teams, rows]: each team's score for `inputs`. Higher is more anomalous."""

    @abstractmethod
    def graph(self, weight: float) -> onnx.ModelProto:
        """The same inputs -> `weight` times the score that is served, [rows, 1]."""


def fit_members[TrainingSet](
    listed: Sequence[type[Member[TrainingSet]]], data: TrainingSet, progress: Progress
) -> list[Member[TrainingSet]]:
    members: list[Member[TrainingSet]] = []
    for place, kind in enumerate(listed):
        own_progress = part_of(progress, place / len(listed), (place + 1) / len(listed))
        members.append(kind(data, tuple(members), own_progress))
    return members


def default_weights[TrainingSet](members: Sequence[Member[TrainingSet]]) -> Weights:
    return {member.name: member.weight for member in members}


def learning_curves[TrainingSet](members: Sequence[Member[TrainingSet]]) -> list[LearningCurve]:
    return [curve for member in members for curve in member.curves]
