"""A TS2Vec encoder that reads only the past, so one pass encodes a whole run."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.series.options import SeriesOptions
from trainer.fit import Progress
from trainer.rl.networks import frozen_linear
from trainer.series.baselines import Baselines
from trainer.series.history import History, thinned

# Usual levels have a spread of about a quarter.
_INPUT_GAIN = 4.0

# The points that two crops share; a power of two, as the loss halves it level by level.
_OVERLAP = 32
_SEGMENTS = 512
_MASKED_SHARE = 0.5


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


def train_encoder(
    history: History,
    baselines: Baselines,
    channels: list[int],
    options: SeriesOptions,
    generator: torch.Generator,
    progress: Progress,
) -> Encoder:
    """Trains on a GPU if there is one. Random draws and the result stay on the CPU."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    encoder = Encoder(len(channels), options, generator).to(device)
    segments = _segments(history, baselines, channels, encoder.context + _OVERLAP).to(device)
    optimizer = torch.optim.AdamW(encoder.parameters(), options.encoder_learning_rate, fused=True)
    for step in range(options.encoder_steps):
        chosen = torch.randperm(len(segments), generator=generator)[: options.encoder_batch_size]
        batch = segments[chosen.to(device)]
        visible = _two_views(len(batch), encoder.context, generator).to(device)
        loss = hierarchical_loss(encoder(batch, visible))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        progress((step + 1) / options.encoder_steps)
    return encoder.cpu().requires_grad_(False)


def hierarchical_loss(views: Tensor) -> Tensor:
    """For [2 views, crops, points, size]: instance and temporal contrast at each time scale."""
    losses = [_contrast(views.transpose(1, 2))]
    while views.shape[2] > 1:
        losses.append(_contrast(views))
        views = views.unflatten(2, (-1, 2)).amax(dim=3)
        losses.append(_contrast(views.transpose(1, 2)))
    return torch.stack(losses).mean()


def _contrast(views: Tensor) -> Tensor:
    """For [2, groups, items, size]: each item must pick out its other view within its group."""
    items = views.shape[2]
    both = torch.cat(views.unbind(), dim=1)
    own = torch.eye(2 * items, dtype=torch.bool, device=views.device)
    chances = functional.log_softmax((both @ both.mT).masked_fill(own, -torch.inf), dim=-1)
    return -(chances.diagonal(items, 1, 2).mean() + chances.diagonal(-items, 1, 2).mean()) / 2


def _two_views(crops: int, context: int, generator: torch.Generator) -> Tensor:
    """[2, crops, context + overlap, 1]: two crops that start apart, with timestamps masked."""
    length = context + _OVERLAP
    starts = torch.randint(context + 1, (2, crops, 1, 1), generator=generator)
    kept = torch.rand(2, crops, length, 1, generator=generator) >= _MASKED_SHARE
    return kept & (torch.arange(length)[:, None] >= starts)


def _segments(history: History, baselines: Baselines, channels: list[int], length: int) -> Tensor:
    """[segments, length, channels] of levels, from all over the history."""
    ends = thinned(np.flatnonzero(history.scored), _SEGMENTS)
    segments = np.zeros((len(ends), length, len(channels)), np.float32)
    for segment, end in zip(segments, ends, strict=True):
        run, stop = history.run_at(end), history.position[end] + 1
        levels = baselines[run.series].units.scaling.apply(run.values[max(0, stop - length) : stop])
        segment[-len(levels) :] = levels[:, channels]
    return torch.from_numpy(segments)
