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
# A surprise that stays this far under its limit is noise, and is not blown up to look like more.
_LEAST_UNIT = 0.3
_STANDARDISE = """
    rows = Flatten<axis = -1>(input)
    centred = Sub(rows, mean)
    scaled = Mul(centred, scale)
    output = Clip(scaled, low, high)
"""
_TEAM_NAMES = ["DQN", *(f"DQN without fold {fold + 1}" for fold in range(FOLDS))]


class Agent(Member[TrainingSet]):
    name, weight = "agent", 1.0

    def __init__(
        self, data: TrainingSet, earlier: Sequence[Member[TrainingSet]], progress: Progress
    ) -> None:
        options, sample = data.options, data.sample
        self._encoded = data.inputs.encoded
        generator = torch.Generator().manual_seed(data.seed)

        segments = data.segments(_SEGMENTS, data.inputs.encoder_context + OVERLAP)
        self._encoder, encoder_log = train_encoder(
            torch.from_numpy(segments), options, generator, part_of(progress, 0, 0.45)
        )
        features, r_i = self._observe_sample(data)

        # A feature that the agent is not to see gets a scale of 0.
        is_z = torch.arange(features.shape[1]) < options.embedding_size
        sees = torch.where(
            is_z, options.agent_sees != "statistics", options.agent_sees != "embedding"
        )
        weights = torch.from_numpy(sample.weights / sample.weights.sum()).float()
        self._mean = weights @ features
        deviations = (weights @ (features - self._mean) ** 2).sqrt()
        units = torch.where(is_z, 2 * deviations.clamp(min=1e-3), deviations.clamp(_LEAST_UNIT, 1))
        self._scale = sees / units

        adjacent = np.diff(sample.points, append=-1) == 1
        points = Points(
            features[:, is_z].numpy(), r_i.numpy(), sample.anomalous, sample.weights, adjacent
        )
        rng = np.random.default_rng([data.seed, 1])
        environment = SeriesEnvironment(points, data.seen, options.walkers, options.candidates, rng)
        dqn = DQN(self._standardised(features), len(data.seen), options, generator)
        dqn_log = dqn.learn(environment, part_of(progress, 0.45, 1))
        self._q_network = dqn.q_network
        self.curves = dqn_log.curves(_TEAM_NAMES) + encoder_log.curves(["TS2Vec encoder"])

    @torch.no_grad()
    def scores(self, inputs: Floats) -> Floats:
        table = torch.from_numpy(inputs)
        z = self._encoder(table[..., : self._encoded].transpose(0, 1)).transpose(0, 1)
        features = torch.cat([z, table[self._encoder.context :]], dim=2).flatten(end_dim=1)
        return self._q_network(self._standardised(features)).diff().squeeze(2).numpy()

    def graph(self, weight: float) -> onnx.ModelProto:
        z = graphs.chain(graphs.leading_columns(self._encoded), self._encoder.graph())
        mean, scale, limit = self._mean.numpy(), self._scale.numpy(), _FEATURE_LIMIT
        return graphs.chain(
            graphs.side_by_side(z, graphs.rows_between(self._encoder.context)),
            graphs.from_text(_STANDARDISE, mean=mean, scale=scale, low=-limit, high=limit),
            self._q_network.graph(slice(1)),
            graphs.weighted_sum(np.array([-weight, weight])),
        )

    def _observe_sample(self, data: TrainingSet) -> tuple[Tensor, Tensor]:
        """Each sampled point's representation z beside its surprises; and its intrinsic reward."""
        count, lead = len(data.sample.points), self._encoder.context
        features = torch.zeros(count, data.options.embedding_size + data.inputs.width)
        r_i = torch.zeros(count)
        for window, inputs in data.tables(data.sample.points, to_learn=True):
            table, filled = torch.from_numpy(inputs), torch.from_numpy(window.filled)
            z, rewards = self._encoder.z_and_r_i(table[..., : self._encoded].transpose(0, 1))
            observed = torch.cat([z.transpose(0, 1), table[lead:]], dim=2)
            features[window.places] = observed[filled]
            r_i[window.places] = rewards.T[filled]
        return features, r_i

    def _standardised(self, features: Tensor) -> Tensor:
        return ((features - self._mean) * self._scale).clamp(-_FEATURE_LIMIT, _FEATURE_LIMIT)
