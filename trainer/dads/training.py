"""The paper's Algorithm 1."""

import numpy as np
import torch

from models.arrays import Floats, Labels
from models.dads_options import DadsOptions
from trainer.dads.agent import SoftActorCritic
from trainer.dads.environment import SearchEnvironment
from trainer.fit import Progress
from trainer.networks import EnsembleMLP
from trainer.replay import Replay, Transitions


def train(
    features: Floats,
    labels: Labels,
    isolation: Floats,
    options: DadsOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> EnsembleMLP:
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    environment = SearchEnvironment(features, labels, isolation, options, rng)
    agent = SoftActorCritic(torch.from_numpy(features), len(labels), options, generator)
    replay = Replay(len(labels), 64 * options.walkers, generator)
    for step in range(options.steps):
        if options.search and step == options.steps // 3:
            environment.start_episode(room=len(features) // 25)
        state = torch.from_numpy(environment.state)
        flagged = agent.flags(state)
        reward = torch.from_numpy(environment.step(flagged.numpy()))
        replay.add(Transitions(state, flagged, reward, torch.from_numpy(environment.state)))
        agent.update(replay.sample(options.batch_size))
        progress(step / options.steps)
    return agent.actor
