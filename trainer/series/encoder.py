"""A TS2Vec encoder that reads only the past, so one pass encodes a whole run."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.series_options import SeriesOptions
from trainer.networks import frozen_linear

# Usual levels have a spread of about a quarter.
_INPUT_GAIN = 4.0


class Encoder(nn.Module):
    """[..., context + points, channels] -> [..., points, embedding size].

    Each residual block holds two dilated convolutions of two taps. They are written as linear
    layers, which onnxruntime rounds alike for one point and for many.
    """

    def __init__(self, channels: int, options: SeriesOptions, generator: torch.Generator) -> None:
        super().__init__()

        def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
            weight = torch.randn(inputs, outputs, generator=generator) * gain * inputs**-0.5
            return frozen_linear(weight, torch.zeros(outputs)).requires_grad_()

        width = options.encoder_width
        self.dilations = [2**block for block in range(options.encoder_depth)]
        self.context = 2 * sum(self.dilations)
        self.project = linear(channels, width, _INPUT_GAIN)
        self.first = nn.ModuleList(linear(2 * width, width) for _ in self.dilations)
        self.second = nn.ModuleList(linear(2 * width, width, 0.5) for _ in self.dilations)
        self.output = linear(width, options.embedding_size)

    def forward(self, levels: Tensor, visible: Tensor | None = None) -> Tensor:
        """`visible` is [..., context + points, 1], and False masks a timestamp."""
        hidden = self.project(levels)
        if visible is not None:
            hidden = hidden * visible
        for dilation, first, second in zip(self.dilations, self.first, self.second, strict=True):
            inner = _convolve(first, hidden, hidden, dilation)
            hidden = hidden[..., 2 * dilation :, :] + _convolve(second, inner, inner, dilation)
        return self.output(hidden)

    @torch.no_grad()
    def embed_with_surprise(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings, and equation 3: how far each turns when its own point is masked.

        Masking a point changes nothing before it. So a second stream of activations, in which
        every point is masked for itself alone, can take its past from the first.
        """
        hidden = self.project(levels)
        masked = torch.zeros_like(hidden)
        for dilation, first, second in zip(self.dilations, self.first, self.second, strict=True):
            inner = _convolve(first, hidden, hidden, dilation)
            masked_inner = _convolve(first, hidden, masked, dilation)
            hidden = hidden[2 * dilation :] + _convolve(second, inner, inner, dilation)
            masked = masked[2 * dilation :] + _convolve(second, inner, masked_inner, dilation)
        embedding = self.output(hidden)
        return embedding, 1 - functional.cosine_similarity(embedding, self.output(masked), dim=-1)


def _convolve(layer: nn.Module, past: Tensor, present: Tensor, dilation: int) -> Tensor:
    taps = torch.cat([past[..., :-dilation, :], present[..., dilation:, :]], dim=-1)
    return layer(taps.relu())
