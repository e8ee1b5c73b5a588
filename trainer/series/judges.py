"""The two parts that learn from labels: the agent and the bagged trees.

Each is trained first on everything, which is what serves, and then once without each fold.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from models.arrays import Flags, Floats, Indices
from models.series.options import SeriesOptions
from trainer.companions.trees import Bag, BaggedTrees
from trainer.fit import Progress
from trainer.rl.series.dqn import DeepQ
from trainer.rl.series.environment import Environment
from trainer.series.examples import FOLDS, Examples
from trainer.series.observations import Observations

# Suspects are already out of the pool, so a bag can take far more of it than in a table.
_BAG_USUAL = 1_200
_BAG_ANOMALIES = 300
_BAG_CONFIRMED = 100
_SPLIT_CANDIDATES = 0.1


class Judges:
    def __init__(
        self,
        examples: Examples,
        observed: Observations,
        options: SeriesOptions,
        generator: torch.Generator,
        progress: Progress,
    ) -> None:
        seen = [examples.seen_without(fold) for fold in (None, *range(FOLDS))]
        environment = Environment(
            examples, seen, observed.embedding, observed.surprise, options.candidates, generator
        )
        visible = _visible(observed, options)
        self.agents = DeepQ(observed.features, visible, len(seen), options, generator)
        self.agents.learn(environment, progress)

        # The trees read only the statistics, which are exact: a split would amplify any rounding.
        rng = np.random.default_rng(generator.initial_seed())
        bags = (_bags(examples, rows, options.trees, rng) for rows in seen)
        self.forests = [
            BaggedTrees(observed.statistics, each, rng, _SPLIT_CANDIDATES) for each in bags
        ]

    def opinions(self, observed: Observations) -> Floats:
        """[1 + FOLDS, rows, 2]: each model's advantage and vote."""
        votes = [forest.votes(observed.statistics).mean(axis=0) for forest in self.forests]
        return np.stack([self.agents.advantages(observed.features).numpy(), votes], axis=2)


def _visible(observed: Observations, options: SeriesOptions) -> Tensor:
    """Which features the agent sees."""
    embedding = torch.full(observed.embedding.shape[1:], options.agent_sees != "statistics")
    statistics = torch.full(observed.statistics.shape[1:], options.agent_sees != "embedding")
    return torch.cat([embedding, statistics])


def _bags(examples: Examples, seen: Flags, count: int, rng: np.random.Generator) -> Iterator[Bag]:
    def draw(among: Flags, most: int) -> Indices:
        rows = np.flatnonzero(among & seen)
        return rng.choice(rows, min(most, len(rows)), replace=False)

    for _ in range(count):
        usual = [draw(~examples.anomalous, _BAG_USUAL), draw(examples.confirmed, _BAG_CONFIRMED)]
        yield draw(examples.anomalous, _BAG_ANOMALIES), np.concatenate(usual)
