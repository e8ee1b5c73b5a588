"""What the agent and the trees see of the history."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.arrays import Floats, Indices
from models.series.state import Inputs
from trainer.rl.series.ts2vec import Encoder
from trainer.series.baselines import Baselines
from trainer.series.history import History


class Observations(NamedTuple):
    """One row for each of `points`."""

    points: Indices
    embedding: Tensor
    surprise: Tensor
    """The intrinsic reward."""
    statistics: Floats

    @property
    def features(self) -> Tensor:
        return torch.cat([self.embedding, torch.from_numpy(self.statistics)], dim=1)


@dataclass(frozen=True)
class Observer:
    history: History
    baselines: Baselines
    inputs: Inputs
    encoder: Encoder

    def pieces(self, points: Indices) -> Iterator[Observations]:
        """For points in rising order, a bounded number at a time."""
        for series, covered, window, rows in self.history.windows(points):
            table = self.inputs.table(self.baselines[series].units.describe(window))
            levels = torch.from_numpy(table[:, : len(self.inputs.channels)])
            embedding, surprise = self.encoder.embed_with_surprise(levels)
            statistics = table[self.inputs.encoder_context + rows]
            yield Observations(covered, embedding[rows], surprise[rows], statistics)

    def gather(self, points: Indices) -> Observations:
        _, embedding, surprise, statistics = zip(*self.pieces(points), strict=True)
        return Observations(
            points, torch.cat(embedding), torch.cat(surprise), np.concatenate(statistics)
        )
