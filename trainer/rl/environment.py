"""What the two environments share: their interface, and the way they draw rows."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from models.arrays import Flags, Floats, Indices

_DECK_SIZE = 2**16


class Environment(Protocol):
    """Several agents, each with many walkers: episodes that run side by side and never end."""

    state: Indices
    """[agents, walkers]: the row of the observations that each walker is at."""

    def step(self, flagged: Flags) -> Floats:
        """Takes each walker's action (True for "anomaly"), moves on, and returns the rewards."""


class Deck:
    """Random rows for each agent. Rows are repeated by weight once, so each draw is cheap."""

    def __init__(
        self,
        seen: Flags,
        rows: Flags,
        rng: np.random.Generator,
        reserved: Sequence[tuple[Flags, float]] = (),
        weights: Floats | None = None,
    ) -> None:
        """Each `reserved` group gets its share of the draws, and `rows` get the rest, by weight.

        `seen` is [agents, rows]. An agent draws only the rows that it marks.
        """
        self._rng = rng
        self._cards = np.empty((len(seen), _DECK_SIZE), int)
        for cards, own in zip(self._cards, seen, strict=True):
            shuffled = rng.permutation(np.flatnonzero(own))
            parts = [
                np.resize(shuffled[group[shuffled]], int(share * _DECK_SIZE))
                for group, share in reserved
                if group[shuffled].any()
            ]
            rest, size = shuffled[rows[shuffled]], _DECK_SIZE - sum(map(len, parts))
            if weights is not None:
                rest = rng.choice(rest, size, p=weights[rest] / weights[rest].sum())
            cards[:] = np.concatenate([*parts, np.resize(rest, size)])

    def draw(self, *shape: int) -> Indices:
        """[agents, *shape] rows."""
        agents = len(self._cards)
        places = self._rng.integers(_DECK_SIZE, size=(agents, *shape))
        return self._cards[np.arange(agents)[:, None], places.reshape(agents, -1)].reshape(
            places.shape
        )
