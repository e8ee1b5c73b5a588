"""The paper's environment: its equations 1, 2 and 4, for many walkers at once.

A state s is a point of D^a (the labeled anomalies) or of D^u (the unlabeled points). The action is
a^1, "anomaly", where `flagged` is true, and a^0, "normal", elsewhere. Equation 3 is in ts2vec.py,
and docs/series-method.md lists the departures from the paper.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from trainer.rl.environment import Deck


class Points(NamedTuple):
    """The data set D, in time order, with one entry for each point."""

    z: Floats
    """[points, K]: the encoder's representations."""
    r_i: Floats
    """The intrinsic reward of equation 3."""
    in_d_a: Flags
    weights: Floats
    """How often each is drawn, among the points of its own set."""
    next_is_adjacent: Flags
    """Whether the next entry is the very next point in time. False for the last."""


class SeriesEnvironment:
    """Arrays are [agents, walkers] unless noted."""

    def __init__(
        self, points: Points, seen: Flags, walkers: int, subsample: int, rng: np.random.Generator
    ) -> None:
        """`seen` is [agents, points]: each agent's D. `subsample` is the size of S."""
        self._points, self._subsample, self._rng = points, subsample, rng
        in_d_u = ~points.in_d_a
        self._d_a = Deck(seen, points.in_d_a, rng, weights=points.weights)
        self._d_u = Deck(seen, in_d_u, rng, weights=points.weights)
        self._next_in_d_u = np.roll(seen & in_d_u, -1, axis=1) & points.next_is_adjacent
        self.state = self._d_u.draw(walkers)

    def step(self, flagged: Flags) -> Floats:
        state, walkers = self.state, self.state.shape[1]

        # Equation 4.
        reward = self.r_e(state, flagged) + self._points.r_i[state]

        # Section III.A: g_a and g_u with equal probability. g_a draws from D^a at random.
        by_g_a = self._d_a.draw(walkers)
        by_g_u = self.g_u(state, flagged, self._d_u.draw(walkers, self._subsample))
        self.state = np.where(self._rng.random(state.shape) < 0.5, by_g_a, by_g_u)
        return reward.astype(np.float32)

    def r_e(self, state: Indices, flagged: Flags) -> Floats:
        """Equation 2: 1 for a^1 in D^a, 0 for a^0 in D^u, and -1 otherwise."""
        in_d_a = self._points.in_d_a[state]
        return np.select([flagged & in_d_a, ~flagged & ~in_d_a], [1.0, 0.0], -1.0)

    def g_u(self, state: Indices, flagged: Flags, subsample: Indices) -> Indices:
        """Equation 1: after a^1 the next point, after a^0 the farthest of the subsample S.

        Where the next point is not in D^u, a random one takes its place.
        """
        z = self._points.z
        distance = np.square(z[subsample] - z[state, None]).sum(axis=-1)
        farthest = np.take_along_axis(subsample, distance.argmax(axis=-1, keepdims=True), -1)
        has_next = np.take_along_axis(self._next_in_d_u, state, axis=1)
        following = np.where(has_next, state + 1, subsample[..., 0])
        return np.where(flagged, following, farthest[..., 0])
