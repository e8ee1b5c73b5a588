"""A TS2Vec encoder that reads only the past, so one pass encodes a whole run."""

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.series.options import SeriesOptions
from trainer.export import graphs
from trainer.fit import Progress
from trainer.rl.curves import TrainingLog

# Usual inputs have a standard deviation of about a half.
_INPUT_GAIN = 2.0

# The points that two crops share; a power of two, as the loss halves it level by level.
OVERLAP = 32
_MASKED_SHARE = 0.5


def encoder_context(options: SeriesOptions) -> int:
    """How many earlier points a representation depends on."""
    return 2 * (2**options.encoder_depth - 1)


class _Linear(nn.Module):
    """Unlike `nn.Linear`, it takes its first weights from a given generator."""

    def __init__(self, inputs: int, outputs: int, gain: float, generator: torch.Generator) -> None:
        super().__init__()
        weight = torch.randn(inputs, outputs, generator=generator) * gain * inputs**-0.5
        self.weight = nn.Parameter(weight.T.contiguous())
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)

    def graph(self) -> onnx.ModelProto:
        weight, bias = self.weight.numpy(force=True).T, self.bias.numpy(force=True)
        nodes = "product = MatMul(input, weight)  output = Add(product, bias)"
        return graphs.from_text(nodes, weight=weight, bias=bias)


class Encoder(nn.Module):
    """[..., context + points, channels] -> the representations z, [..., points, K].

    Each residual block holds two dilated convolutions of two taps. They are written as linear
    layers, which onnxruntime rounds alike for one point and for many.
    """

    def __init__(self, channels: int, options: SeriesOptions, generator: torch.Generator) -> None:
        super().__init__()
        width = options.encoder_width
        self.context = encoder_context(options)
        self.project = _Linear(channels, width, _INPUT_GAIN, generator)
        dilations = [2**block for block in range(options.encoder_depth)]
        first = [_Linear(2 * width, width, 1.0, generator) for _ in dilations]
        second = [_Linear(2 * width, width, 0.5, generator) for _ in dilations]
        self._convolutions = nn.ModuleList(first + second)
        self._blocks = list(zip(dilations, first, second, strict=True))
        self.output = _Linear(width, options.embedding_size, 1.0, generator)

    def forward(self, levels: Tensor, visible: Tensor | None = None) -> Tensor:
        """`visible` is [..., context + points, 1], and False masks a timestamp."""
        hidden = self.project(levels)
        if visible is not None:
            hidden = hidden * visible
        for dilation, first, second in self._blocks:
            inner = _convolve(first, hidden, hidden, dilation)
            hidden = hidden[..., 2 * dilation :, :] + _convolve(second, inner, inner, dilation)
        return self.output(hidden)

    @torch.no_grad()
    def z_and_r_i(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """z, and equation 3: r^i is the cosine distance from z to z with its own point masked.

        Masking a point changes nothing before it. So a second stream of activations, in which
        every point is masked for itself alone, can take its past from the first.
        """
        hidden = self.project(levels)
        masked = torch.zeros_like(hidden)
        for dilation, first, second in self._blocks:
            inner = _convolve(first, hidden, hidden, dilation)
            masked_inner = _convolve(first, hidden, masked, dilation)
            hidden = hidden[..., 2 * dilation :, :] + _convolve(second, inner, inner, dilation)
            masked = masked[..., 2 * dilation :, :] + _convolve(
                second, inner, masked_inner, dilation
            )
        z, z_masked = self.output(hidden), self.output(masked)
        return z, 1 - functional.cosine_similarity(z, z_masked, dim=-1)

    def graph(self) -> onnx.ModelProto:
        """`forward` without a mask, and time first: [context + points, ..., channels]."""
        parts = [self.project.graph()]
        for dilation, first, second in self._blocks:
            inner = (_convolution_graph(layer, dilation) for layer in (first, second))
            parts.append(graphs.summed(graphs.rows_between(2 * dilation), graphs.chain(*inner)))
        return graphs.chain(*parts, self.output.graph())


def _convolve(layer: _Linear, past: Tensor, present: Tensor, dilation: int) -> Tensor:
    taps = torch.cat([past[..., :-dilation, :], present[..., dilation:, :]], dim=-1)
    return layer(taps.relu_())


def _convolution_graph(layer: _Linear, dilation: int) -> onnx.ModelProto:
    taps = graphs.side_by_side(graphs.rows_between(0, -dilation), graphs.rows_between(dilation))
    return graphs.chain(graphs.from_text("output = Relu(input)"), taps, layer.graph())


def train_encoder(
    segments: Tensor, options: SeriesOptions, generator: torch.Generator, progress: Progress
) -> tuple[Encoder, TrainingLog]:
    """From [segments, context + OVERLAP, channels].

    It trains on a GPU if there is one. Random draws and the result stay on the CPU.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    encoder = Encoder(segments.shape[2], options, generator).to(device)
    optimizer = torch.optim.AdamW(encoder.parameters(), options.encoder_learning_rate, fused=True)
    log = TrainingLog()
    for step in range(options.encoder_steps):
        chosen = torch.randperm(len(segments), generator=generator)[: options.encoder_batch_size]
        visible = _two_crops(len(chosen), encoder.context, generator)
        loss = hierarchical_loss(encoder(segments[chosen].to(device), visible.to(device)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        log.add({"contrastive": loss[None]})
        progress((step + 1) / options.encoder_steps)
    return encoder.cpu().requires_grad_(False), log


def hierarchical_loss(z: Tensor) -> Tensor:
    """For [2 crops, segments, points, size]: instance and temporal contrast at each time scale."""
    losses = [_contrast(z.transpose(1, 2))]
    while z.shape[2] > 1:
        losses.append(_contrast(z))
        z = z.unflatten(2, (-1, 2)).amax(dim=3)
        losses.append(_contrast(z.transpose(1, 2)))
    return torch.stack(losses).mean()


def _contrast(z: Tensor) -> Tensor:
    """For [2, groups, items, size]: each item must pick out itself in the other crop."""
    items = z.shape[2]
    both = torch.cat(z.unbind(), dim=1)
    own = torch.eye(2 * items, dtype=torch.bool, device=z.device)
    chances = functional.log_softmax((both @ both.mT).masked_fill(own, -torch.inf), dim=-1)
    return -(chances.diagonal(items, 1, 2).mean() + chances.diagonal(-items, 1, 2).mean()) / 2


def _two_crops(segments: int, context: int, generator: torch.Generator) -> Tensor:
    """[2, segments, context + overlap, 1]: two crops that start apart, with timestamps masked."""
    length = context + OVERLAP
    starts = torch.randint(context + 1, (2, segments, 1, 1), generator=generator)
    kept = torch.rand(2, segments, length, 1, generator=generator) >= _MASKED_SHARE
    return kept & (torch.arange(length)[:, None] >= starts)
