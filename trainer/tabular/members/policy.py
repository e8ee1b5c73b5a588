"""The DADS agents. An agent's score is its mean action before squashing."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch

from models.arrays import Floats
from trainer.export import graphs
from trainer.fit import Progress
from trainer.members import Member
from trainer.rl.dads.environment import SearchEnvironment
from trainer.rl.dads.sac import SAC
from trainer.tabular.training_set import TrainingSet


class Policy(Member[TrainingSet]):
    name = "policy"

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        self.weight = 0.35 if data.has_labeled_anomaly else 0.4
        self._agents, columns = len(data.teams.seen), data.view.policy_columns
        observations = data.view.rows.take(columns, axis=1)
        generator = torch.Generator().manual_seed(int(data.rng.integers(2**63)))
        environment = SearchEnvironment(
            observations,
            data.labels,
            data.teams.seen,
            data.isolation,
            data.suspects.share,
            data.options,
            data.rng,
        )
        sac = SAC(torch.from_numpy(observations), self._agents, data.options, generator)
        log = sac.learn(environment, progress)

        self.curves = log.curves([f"SAC {team + 1}" for team in range(self._agents)])
        self.found = environment.found.any(axis=0)
        """The training rows that any agent's search took for anomalies."""
        # Its columns are each agent's mean and log standard deviation, in turn.
        self._actors = graphs.chain(
            graphs.leading_columns(len(columns)), sac.averaged_actor.graph()
        )

    def scores(self, inputs: Floats) -> Floats:
        return graphs.evaluate(self._actors, inputs)[:, ::2].T

    def graph(self, weight: float) -> onnx.ModelProto:
        mean_of_means = np.tile([weight / self._agents, 0], self._agents)
        return graphs.chain(self._actors, graphs.weighted_sum(mean_of_means))
