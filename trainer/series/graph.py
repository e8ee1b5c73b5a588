"""Exports the encoder, the serving agent and the serving trees as one graph."""

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from models.series.state import Inputs
from trainer.export import graphs
from trainer.rl.networks import frozen_linear
from trainer.rl.series.dqn import DeepQ
from trainer.rl.series.ts2vec import Encoder
from trainer.series.judges import Judges


def build_graph(encoder: Encoder, judges: Judges, inputs: Inputs) -> onnx.ModelProto:
    """`Inputs.table` -> [points, 2]: the agent's advantage and the trees' vote."""
    policy = _Policy(encoder, judges.agents, len(inputs.channels))
    example = torch.zeros(encoder.context + 8, inputs.columns)
    # No operation here reads the number of points, so the graph takes any. Tracing it as a
    # symbol would take three times as long, and longer than all of the training.
    return graphs.side_by_side(
        graphs.from_torch(policy, example, dynamic_axes=()),
        graphs.chain(_without_first_rows(encoder.context), judges.forests[0].graph()),
    )


class _Policy(nn.Module):
    """`Inputs.table` -> the first agent's advantage, [points, 1]."""

    def __init__(self, encoder: Encoder, agents: DeepQ, channels: int) -> None:
        super().__init__()
        self.encoder, self.standardize, self.channels = encoder, agents.standardize, channels
        modules: list[nn.Module] = []
        for layer in agents.network.layers:
            modules += [frozen_linear(layer.weight[0], layer.bias[0, 0]), nn.ReLU()]
        self.values = nn.Sequential(*modules[:-1])

    def forward(self, table: Tensor) -> Tensor:
        embedding = self.encoder(table[:, : self.channels])
        features = torch.cat([embedding, table[self.encoder.context :]], dim=1)
        values = self.values(self.standardize(features))
        return values[:, 1:] - values[:, :1]


def _without_first_rows(count: int) -> onnx.ModelProto:
    end = np.iinfo(np.int64).max
    return graphs.from_text("output = Slice(input, start, end)", start=[count], end=[end])
