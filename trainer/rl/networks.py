"""Several small networks held as one, so an ensemble trains in about the time of one."""

from collections.abc import Sequence
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn

from trainer.export import graphs


class EnsembleLinear(nn.Module):
    """[networks, rows, inputs] -> [networks, rows, outputs], with separate weights per network."""

    def __init__(self, count: int, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()

        def initial(*shape: int) -> nn.Parameter:
            return nn.Parameter((2 * torch.rand(shape, generator=generator) - 1) * inputs**-0.5)

        self.weight = initial(count, inputs, outputs)
        self.bias = initial(count, 1, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


class EnsembleMLP(nn.Module):
    """ReLU networks: [networks, rows, sizes[0]] -> [networks, rows, sizes[-1]].

    An input of [rows, sizes[0]] goes to every network.
    """

    def __init__(self, count: int, sizes: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        self.count = count
        self.layers = [EnsembleLinear(count, *pair, generator) for pair in pairwise(sizes)]
        for depth, layer in enumerate(self.layers):
            self.add_module(f"layer{depth}", layer)

    def forward(self, inputs: Tensor) -> Tensor:
        activations = inputs.expand(self.count, -1, -1)
        for layer in self.layers[:-1]:
            activations = layer(activations).relu_()
        return self.layers[-1](activations)

    @torch.no_grad()
    def follow(self, source: EnsembleMLP, tau: float) -> None:
        """Polyak averaging: each weight becomes `tau * source + (1 - tau) * itself`."""
        for mine, theirs in zip(self.parameters(), source.parameters(), strict=True):
            mine.lerp_(theirs, tau)

    @torch.no_grad()
    def graph(self, networks: slice = slice(None)) -> onnx.ModelProto:
        """These networks as one plain network: [rows, inputs] -> [rows, networks * outputs].

        onnxruntime rounds a stacked product differently for one row than for many; a plain one
        gives the same bits either way.
        """
        parts: list[onnx.ModelProto] = []
        for layer in self.layers:
            blocks = layer.weight[networks].unbind()
            weight = torch.block_diag(*blocks) if parts else torch.cat(blocks, dim=1)
            parts.append(graphs.linear(weight.numpy(), layer.bias[networks].flatten().numpy()))
            parts.append(graphs.from_text("output = Relu(input)"))
        return graphs.chain(*parts[:-1])
