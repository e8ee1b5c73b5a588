"""The paper's environment, for several agents with many walkers each.

A state is a row of the examples. An action is True for "anomaly" and False for "normal".
Tensors are [agents, walkers].
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.arrays import Flags, Floats
from trainer.series.examples import Examples

# Points labeled normal make up at least this share of the draws from the unlabeled set.
_CONFIRMED_SHARE = 0.1
_DECK = 32_768


class Environment:
    def __init__(
        self,
        examples: Examples,
        seen: Sequence[Flags],
        embedding: Tensor,
        surprise: Tensor,
        candidates: int,
        generator: torch.Generator,
    ) -> None:
        """`seen` holds, for each agent, the examples that it may learn from."""
        self._embedding, self._surprise = embedding, surprise
        self._candidates, self._generator = candidates, generator
        self._anomalous = torch.from_numpy(examples.anomalous)
        unlabeled = np.array(seen) & ~examples.anomalous
        emphasis = max(1, _CONFIRMED_SHARE * len(examples.points) / (examples.confirmed.sum() + 1))
        self._anomalies = self._deck(np.array(seen) & examples.anomalous)
        self._unlabeled = self._deck(unlabeled * np.where(examples.confirmed, emphasis, 1))
        adjacent = np.diff(examples.points, append=-1) == 1
        self._has_successor = torch.from_numpy(np.roll(unlabeled, -1, axis=1) & adjacent)

    def start(self, walkers: int) -> Tensor:
        return self._draw(self._unlabeled, walkers)

    def reward(self, states: Tensor, actions: Tensor) -> Tensor:
        """Equation 4: the extrinsic reward plus the intrinsic one."""
        return self.extrinsic_reward(states, actions) + self._surprise[states]

    def extrinsic_reward(self, states: Tensor, actions: Tensor) -> Tensor:
        """Equation 2: 1 for catching an anomaly, 0 for passing an unlabeled point, else -1."""
        anomalous = self._anomalous[states]
        return torch.where(actions == anomalous, anomalous.float(), -1.0)

    def step(self, states: Tensor, actions: Tensor) -> Tensor:
        """With equal chance, a random labeled anomaly or an unlabeled point by equation 1."""
        walkers = states.shape[1]
        subsample = self._draw(self._unlabeled, walkers * self._candidates)
        explored = self.explore(states, actions, subsample.unflatten(1, (walkers, -1)))
        to_anomaly = torch.rand(states.shape, generator=self._generator) < 0.5
        return torch.where(to_anomaly, self._draw(self._anomalies, walkers), explored)

    def explore(self, states: Tensor, actions: Tensor, subsample: Tensor) -> Tensor:
        """Equation 1: after "anomaly" the next point, after "normal" the subsample's farthest.

        Where the next point is not an unlabeled one, a random one takes its place.
        """
        here = functional.embedding(states, self._embedding).unsqueeze(2)
        distances = (functional.embedding(subsample, self._embedding) - here).square().sum(dim=3)
        farthest = subsample.gather(2, distances.argmax(dim=2, keepdim=True)).squeeze(2)
        following = torch.where(
            self._has_successor.gather(1, states), states + 1, subsample[..., 0]
        )
        return torch.where(actions, following, farthest)

    def _deck(self, weights: Flags | Floats) -> Tensor:
        """[agents, _DECK] rows drawn by weight, so that later draws are cheap and uniform."""
        chances = torch.from_numpy(weights.astype(np.float64))
        return torch.multinomial(chances, _DECK, replacement=True, generator=self._generator)

    def _draw(self, deck: Tensor, count: int) -> Tensor:
        return deck.gather(1, torch.randint(_DECK, (len(deck), count), generator=self._generator))
