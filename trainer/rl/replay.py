"""Experience replay for an ensemble of agents whose states are rows of one table."""

from typing import NamedTuple

import torch
from torch import Tensor


class Transitions(NamedTuple):
    """Each field is [agents, steps]. States are row numbers, so features are stored only once."""

    state: Tensor
    action: Tensor
    reward: Tensor
    next_state: Tensor


class Replay:
    """Keeps each agent's latest `capacity` transitions."""

    def __init__(self, agents: int, capacity: int, generator: torch.Generator) -> None:
        self._shape = (agents, capacity)
        self._generator = generator
        self._fields: list[Tensor] = []
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._shape[1])

    def add(self, transitions: Transitions) -> None:
        if not self._fields:
            self._fields = [field.new_zeros(self._shape) for field in transitions]
        steps = transitions.state.shape[1]
        slots = torch.arange(self._added, self._added + steps) % self._shape[1]
        for stored, field in zip(self._fields, transitions, strict=True):
            stored.index_copy_(1, slots, field)
        self._added += steps

    def sample(self, batch_size: int) -> Transitions:
        """A separate uniform draw for each agent."""
        slots = torch.randint(len(self), (self._shape[0], batch_size), generator=self._generator)
        return Transitions(*(stored.gather(1, slots) for stored in self._fields))
