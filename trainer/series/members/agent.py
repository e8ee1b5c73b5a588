"""The paper's detector: a TS2Vec encoder and a DQN. Its score is Q(anomaly) - Q(normal)."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import Tensor

from models.arrays import Floats
from trainer.export import graphs
from trainer.fit import Progress, part_of
from trainer.members import Member
from trainer.rl.series.dqn import DQN
from trainer.rl.series.environment import Points, SeriesEnvironment
from trainer.rl.series.ts2vec import OVERLAP, train_encoder
from trainer.series.training_set import FOLDS, TrainingSet

_SEGMENTS = 512
# Features are cut off this many deviations from their mean: a network extrapolates badly.
_FEATURE_LIMIT = 6.0
_STANDARDISE = """
    centred = Sub(input, mean)
    scaled = Mul(centred, scale)
    output = Clip(scaled, low, high)
"""
_TEAM_NAMES = ["DQN", *(f"DQN without fold {fold + 1}" for fold in range(FOLDS))]


class Agent(Member[TrainingSet]):
    name = "agent"

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        options, sample = data.options, data.sample
        self.weight = options.agent_weight
        self._channels = len(data.inputs.channels)
        generator = torch.Generator().manual_seed(data.seed)

        segments = data.segments(_SEGMENTS, data.inputs.encoder_context + OVERLAP)
        self._encoder, encoder_log = train_encoder(
            torch.from_numpy(segments), options, generator, part_of(progress, 0, 0.45)
        )
        z, r_i = self._encode_sample(data)

        # A feature that the agent is not to see gets a scale of 0.
        statistics = torch.from_numpy(data.statistics)
        features = torch.cat([z, statistics], dim=1)
        sees_z = torch.full(z.shape[1:], options.agent_sees != "statistics")
        sees_statistics = torch.full(statistics.shape[1:], options.agent_sees != "embedding")
        self._mean = features.mean(dim=0)
        self._scale = torch.cat([sees_z, sees_statistics]) / features.std(dim=0).clamp(min=1e-3)

        adjacent = np.diff(sample.points, append=-1) == 1
        points = Points(z.numpy(), r_i.numpy(), sample.anomalous, sample.labeled_normal, adjacent)
        rng = np.random.default_rng([data.seed, 1])
        environment = SeriesEnvironment(points, data.seen, options.walkers, options.candidates, rng)
        dqn = DQN(self._standardised(features), len(data.seen), options, generator)
        dqn_log = dqn.learn(environment, part_of(progress, 0.45, 1))
        self._q_network = dqn.q_network
        self.curves = dqn_log.curves(_TEAM_NAMES) + encoder_log.curves(["TS2Vec encoder"])

    @torch.no_grad()
    def scores(self, inputs: Floats) -> Floats:
        table = torch.from_numpy(inputs)
        z = self._encoder(table[:, : self._channels])
        features = torch.cat([z, table[self._encoder.context :]], dim=1)
        return self._q_network(self._standardised(features)).diff().squeeze(2).numpy()

    def graph(self, weight: float) -> onnx.ModelProto:
        z = graphs.chain(graphs.leading_columns(self._channels), self._encoder.graph())
        mean, scale, limit = self._mean.numpy(), self._scale.numpy(), _FEATURE_LIMIT
        return graphs.chain(
            graphs.side_by_side(z, graphs.rows_between(self._encoder.context)),
            graphs.from_text(_STANDARDISE, mean=mean, scale=scale, low=-limit, high=limit),
            self._q_network.graph(slice(1)),
            graphs.weighted_sum(np.array([-weight, weight])),
        )

    def _encode_sample(self, data: TrainingSet) -> tuple[Tensor, Tensor]:
        zs, rewards = [], []
        for _, table, rows in data.tables(data.sample.points):
            z, r_i = self._encoder.z_and_r_i(torch.from_numpy(table[:, : self._channels]))
            zs.append(z[rows])
            rewards.append(r_i[rows])
        return torch.cat(zs), torch.cat(rewards)

    def _standardised(self, features: Tensor) -> Tensor:
        return ((features - self._mean) * self._scale).clamp(-_FEATURE_LIMIT, _FEATURE_LIMIT)
