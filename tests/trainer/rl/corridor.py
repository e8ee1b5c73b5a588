"""A task that no agent solves without bootstrapping."""

import numpy as np
import torch

LENGTH = 4
OBSERVATIONS = torch.eye(LENGTH)
GAMMA = 0.8


class Corridor:
    """A pass pays 0.5 at once and leads nowhere. A flag pays nothing and leads on,
    except in the last state, where it pays 5 and leads back to the start."""

    def __init__(self, agents, walkers):
        self.state = np.tile(np.arange(walkers) % LENGTH, (agents, 1))

    def step(self, flagged):
        reward = np.where(flagged, 5.0 * (self.state == LENGTH - 1), 0.5)
        self.state = np.where(flagged, (self.state + 1) % LENGTH, self.state)
        return reward.astype(np.float32)


def optimal_q(gamma):
    """[states, pass and flag], by value iteration."""
    q = np.zeros((LENGTH, 2))
    for _ in range(200):
        v = q.max(axis=1)
        q[:, 0] = 0.5 + gamma * v
        q[:, 1] = 5.0 * (np.arange(LENGTH) == LENGTH - 1) + gamma * np.roll(v, -1)
    return q
