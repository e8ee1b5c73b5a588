"""Trains the encoder by TS2Vec's hierarchical contrast."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.series_options import SeriesOptions
from trainer.fit import Progress
from trainer.series.baselines import Baselines
from trainer.series.encoder import Encoder
from trainer.series.history import History, thinned

# The points that two crops share; a power of two, as the loss halves it level by level.
_OVERLAP = 32
_SEGMENTS = 512
_MASKED_SHARE = 0.5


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
