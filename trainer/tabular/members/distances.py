"""Distances from the usual records. They need no labels, and the view already holds them."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import onnx

from models.arrays import Floats
from trainer.companions.novelty import CENTRE, NEAREST
from trainer.export import graphs
from trainer.fit import Progress
from trainer.members import Member
from trainer.tabular.training_set import TrainingSet


class Distance(Member[TrainingSet]):
    measure: ClassVar[int]
    weight_without_labels: ClassVar[float]

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        self.weight = 0.1 if data.has_labeled_anomaly else self.weight_without_labels
        self._teams, self._columns = len(data.teams.seen), data.view.rows.shape[1]
        self._column = data.view.novelty_columns[self.measure]

    def scores(self, inputs: Floats) -> Floats:
        return np.tile(inputs[:, self._column], (self._teams, 1))

    def graph(self, weight: float) -> onnx.ModelProto:
        return graphs.weighted_sum(weight * (np.arange(self._columns) == self._column))


class Nearest(Distance):
    name = "nearest"
    measure = NEAREST
    weight_without_labels = 1.0


class Centre(Distance):
    name = "centre"
    measure = CENTRE
    weight_without_labels = 0.3
