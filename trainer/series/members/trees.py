"""Bagged extra trees. A team's score is the share of its trees that vote "anomaly".

They read the statistics and not the encoder, whose rounding could tip a split either way.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import onnx

from models.arrays import Flags, Floats, Indices
from trainer.companions.trees import Bag, BaggedTrees
from trainer.export import graphs
from trainer.fit import Progress
from trainer.members import Member
from trainer.series.training_set import Sample, TrainingSet

# Suspects are already left out, so a bag can take far more usual rows than in a table.
_BAG_USUAL = 1_200
_BAG_ANOMALIES = 300
_BAG_LABELED_NORMAL = 100
_SPLIT_CANDIDATES = 0.1


class Trees(Member[TrainingSet]):
    name = "trees"

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        self.weight = data.options.tree_weight
        self._context = data.inputs.encoder_context
        rng = np.random.default_rng(data.seed)
        self._forests = [
            BaggedTrees(data.statistics, bags, rng, _SPLIT_CANDIDATES)
            for bags in (_bags(data.sample, seen, data.options.trees, rng) for seen in data.seen)
        ]

    def scores(self, inputs: Floats) -> Floats:
        statistics = inputs[self._context :]
        return np.array([forest.votes(statistics).mean(axis=0) for forest in self._forests])

    def graph(self, weight: float) -> onnx.ModelProto:
        return graphs.chain(graphs.rows_between(self._context), self._forests[0].graph(weight))


def _bags(sample: Sample, seen: Flags, count: int, rng: np.random.Generator) -> Iterator[Bag]:
    def draw(among: Flags, most: int) -> Indices:
        rows = np.flatnonzero(among & seen)
        return rng.choice(rows, min(most, len(rows)), replace=False)

    for _ in range(count):
        usual = draw(~sample.anomalous, _BAG_USUAL)
        normal = draw(sample.labeled_normal, _BAG_LABELED_NORMAL)
        yield draw(sample.anomalous, _BAG_ANOMALIES), np.concatenate([usual, normal])
