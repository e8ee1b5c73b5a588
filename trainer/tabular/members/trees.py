"""Bagged extra trees. A team's score is the share of its trees that vote "anomaly"."""

from collections.abc import Sequence

import onnx

from models.arrays import Floats
from trainer.fit import Progress
from trainer.members import Member
from trainer.tabular.forests import Forests, Recipe
from trainer.tabular.training_set import TrainingSet

# Half of the trees take the top suspects as anomalies. The others do not, in case those are usual.
_RECIPES = [
    *[Recipe(1.3, 2, promoted=0.5, set_aside=1.5)] * 2,
    Recipe(4, 4, set_aside=0.5),
    Recipe(2, 3, features_only=True),
]


class Trees(Member[TrainingSet]):
    name = "trees"

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        # Trees that learn from stand-ins give the strangest usual records a cluster of high
        # scores, which the threshold would take for hidden anomalies.
        self.weight = 1.0 if data.has_labeled_anomaly else 0.0
        suspects = data.suspects_with(earlier)
        self._forests = Forests(
            data.view, data.labels, data.teams, suspects, _RECIPES, data.options.trees, data.rng
        )

    def scores(self, inputs: Floats) -> Floats:
        return self._forests.votes(inputs)

    def graph(self, weight: float) -> onnx.ModelProto:
        return self._forests.graph(weight)
