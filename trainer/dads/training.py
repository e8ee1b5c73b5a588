"""The paper's Algorithm 1."""

import copy
from dataclasses import dataclass

import numpy as np
import torch

from models.arrays import Flags, Floats, Labels
from models.dads_options import DadsOptions
from trainer.dads.agent import SoftActorCritic
from trainer.dads.environment import SearchEnvironment
from trainer.fit import Progress
from trainer.networks import EnsembleMLP
from trainer.replay import Replay, Transitions

# Search waits until the agents can tell the labeled anomalies from the rest.
_SEARCH_FROM = 0.2
_REPLAYED_STEPS = 64
_AVERAGING_RATE = 0.03


@dataclass(frozen=True)
class Policy:
    actors: EnsembleMLP
    """The first of each actor's two outputs is its mean action before squashing: the score."""
    found: Flags
    """[agents, rows]: the unlabeled rows that each agent's search took for anomalies."""


def train_policy(
    features: Floats,
    labels: Labels,
    seen: Flags,
    isolation: Floats,
    search_share: float,
    options: DadsOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Policy:
    """Trains one agent for each row of `seen`, on the records that it marks."""
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    environment = SearchEnvironment(features, labels, seen, isolation, options, rng)
    agent = SoftActorCritic(torch.from_numpy(features), len(seen), options, generator)
    replay = Replay(len(seen), _REPLAYED_STEPS * options.walkers, generator)
    # There is no validation set to pick a checkpoint by, so the latest ones are averaged.
    averaged = copy.deepcopy(agent.actor)

    for step in range(options.steps):
        if step == int(_SEARCH_FROM * options.steps):
            environment.open_search(search_share)
        state = torch.from_numpy(environment.state)
        flagged = agent.flags(state)
        reward = torch.from_numpy(environment.step(flagged.numpy()))
        replay.add(Transitions(state, flagged, reward, torch.from_numpy(environment.state)))
        agent.update(replay.sample(options.batch_size))
        averaged.follow(agent.actor, max(_AVERAGING_RATE, 1 / (step + 1)))
        progress((step + 1) / options.steps)
    return Policy(averaged, environment.found)
