"""Logs rewards and losses at every step, and sums them up as learning curves."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from models.arrays import Floats
from models.monitoring.evaluation import LearningCurve

_ENTRIES = 30


class TrainingLog:
    def __init__(self, gamma: float = 0.0) -> None:
        self._gamma = gamma
        self._rewards: list[Floats] = []
        self._losses: defaultdict[str, list[Floats]] = defaultdict(list)

    def add(self, losses: dict[str, Tensor], reward: Floats | None = None) -> None:
        """One step. Each loss is [agents], and `reward` is [agents, walkers]."""
        for name, loss in losses.items():
            self._losses[name].append(loss.numpy(force=True))
        if reward is not None:
            self._rewards.append(reward.mean(axis=1))

    def curves(self, agents: Sequence[str]) -> list[LearningCurve]:
        losses = {name: np.array(each) for name, each in self._losses.items()}
        steps = max(map(len, losses.values()))
        ends = np.linspace(0, steps, min(_ENTRIES, steps) + 1).round().astype(int)[1:]
        returns = self._returns() if self._rewards else None

        def means(per_step: Floats) -> list[float]:
            return [float(f"{part.mean():.4g}") for part in np.split(per_step, ends[:-1])]

        return [
            LearningCurve(
                agent=name,
                steps=ends.tolist(),
                returns=[] if returns is None else means(returns[:, agent]),
                losses={loss: means(values[:, agent]) for loss, values in losses.items()},
            )
            for agent, name in enumerate(agents)
        ]

    def _returns(self) -> Floats:
        """[steps, agents]. The last reward is taken to go on, or every curve would end in a dip."""
        returns = np.array(self._rewards, np.float64)
        returns[-1] /= 1 - self._gamma
        for step in reversed(range(len(returns) - 1)):
            returns[step] += self._gamma * returns[step + 1]
        return returns
