"""Several small networks held as one, so an ensemble trains in the time of a single member."""

from collections.abc import Sequence
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn

from trainer.export import graphs


class EnsembleLinear(nn.Module):
    """[members, rows, inputs] -> [members, rows, outputs], with separate weights per member."""

    def __init__(self, members: int, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()

        def initial(*shape: int) -> nn.Parameter:
            return nn.Parameter((2 * torch.rand(shape, generator=generator) - 1) * inputs**-0.5)

        self.weight = initial(members, inputs, outputs)
        self.bias = initial(members, 1, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


class EnsembleMLP(nn.Module):
    """ReLU networks: [members, rows, sizes[0]] -> [members, rows, sizes[-1]].

    An input of [rows, sizes[0]] goes to every member.
    """

    def __init__(self, members: int, sizes: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        self.members = members
        self.layers = [EnsembleLinear(members, *pair, generator) for pair in pairwise(sizes)]
        for depth, layer in enumerate(self.layers):
            self.add_module(f"layer{depth}", layer)

    def forward(self, inputs: Tensor) -> Tensor:
        activations = inputs.expand(self.members, -1, -1)
        for layer in self.layers[:-1]:
            activations = layer(activations).relu_()
        return self.layers[-1](activations)

    @torch.no_grad()
    def follow(self, source: EnsembleMLP, rate: float) -> None:
        """Moves these weights a share `rate` of the way to `source`'s, as a target network does."""
        for mine, theirs in zip(self.parameters(), source.parameters(), strict=True):
            mine.lerp_(theirs, rate)

    @torch.no_grad()
    def graph(self) -> onnx.ModelProto:
        """The members as one plain network: [rows, inputs] -> [rows, members * outputs].

        onnxruntime rounds a stacked product differently for one row than for many; a plain one
        gives the same bits either way.
        """
        parts: list[onnx.ModelProto] = []
        for layer in self.layers:
            blocks = layer.weight.unbind()
            weight = torch.block_diag(*blocks) if parts else torch.cat(blocks, dim=1)
            parts.append(graphs.linear(weight.numpy(), layer.bias.detach().flatten().numpy()))
            parts.append(graphs.from_text("output = Relu(input)"))
        return graphs.chain(*parts[:-1])


def frozen_linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    """The layer `inputs @ weight + bias`."""
    linear = nn.Linear(weight.shape[0], weight.shape[1], device="meta")
    linear.weight = nn.Parameter(weight.T.contiguous(), requires_grad=False)
    linear.bias = nn.Parameter(bias.clone(), requires_grad=False)
    return linear
