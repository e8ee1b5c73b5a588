"""Soft actor-critic, for several agents in one set of batched networks.

An action is `sigmoid(z)` with Gaussian `z`. The environment only asks whether it is above the score
threshold, so a critic needs two outputs (pass, flag), and their expectation has a closed form.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.arrays import Flags, Floats, Labels
from models.tabular.options import DadsOptions
from trainer.fit import Progress
from trainer.rl.dads.environment import SearchEnvironment
from trainer.rl.networks import EnsembleMLP
from trainer.rl.replay import Replay, Transitions

_LOG_STD_RANGE = (-3.0, 1.0)

# Search waits until the agents can tell the labeled anomalies from the rest.
_SEARCH_FROM = 0.2
_REPLAYED_STEPS = 64
_AVERAGING_RATE = 0.03


class SoftActorCritic:
    def __init__(
        self, features: Tensor, agents: int, options: DadsOptions, generator: torch.Generator
    ) -> None:
        self._features, self._options, self._generator = features, options, generator
        self._flag_from = math.log(options.score_threshold / (1 - options.score_threshold))
        sizes = [features.shape[1], options.hidden_units, options.hidden_units, 2]
        self.actor = EnsembleMLP(agents, sizes, generator)
        self._critics = EnsembleMLP(2 * agents, sizes, generator)
        self._targets = copy.deepcopy(self._critics).requires_grad_(False)
        self._optimizer = torch.optim.AdamW(
            [*self.actor.parameters(), *self._critics.parameters()],
            options.learning_rate,
            weight_decay=options.weight_decay,
            fused=True,
        )

    @torch.no_grad()
    def flags(self, states: Tensor) -> Tensor:
        """Samples an action for each of [agents, walkers] states: is it above the threshold?"""
        mean, log_std = self._gaussian(self._observe(states))
        return self._sample(mean, log_std) > self._flag_from

    def update(self, batch: Transitions) -> None:
        seen, seen_next = self._observe(batch.state), self._observe(batch.next_state)
        with torch.no_grad():
            later = self._soft_value(seen_next, _twins(self._targets, seen_next).amin(dim=0))
            target = batch.reward + self._options.discount * later

        values = _twins(self._critics, seen)
        taken = torch.where(batch.action, values[..., 1], values[..., 0])
        critic_loss = (taken - target).square().mean()
        actor_loss = -self._soft_value(seen, values.detach().amin(dim=0)).mean()

        self._optimizer.zero_grad()
        (critic_loss + actor_loss).backward()
        self._optimizer.step()
        self._shrink_columns()
        self._targets.follow(self._critics, self._options.target_rate)

    @torch.no_grad()
    def _shrink_columns(self) -> None:
        """A group lasso step: with few labels, most columns can only add noise."""
        step = self._options.column_penalty * self._options.learning_rate
        for network in (self.actor, self._critics):
            weight = network.layers[0].weight
            size = weight.square().mean(dim=2, keepdim=True).sqrt_().clamp_(min=1e-8)
            weight.mul_((1 - step / size).clamp_(min=0))

    def _soft_value(self, seen: Tensor, values: Tensor) -> Tensor:
        """The policy's expected action value plus its weighted entropy."""
        mean, log_std = self._gaussian(seen)
        chance_of_flag = torch.special.ndtr((mean - self._flag_from) / log_std.exp())
        z = self._sample(mean, log_std)
        entropy = log_std + z - 2 * functional.softplus(z)
        expected = torch.lerp(values[..., 0], values[..., 1], chance_of_flag)
        return expected + self._options.entropy_weight * entropy

    def _observe(self, states: Tensor) -> Tensor:
        return functional.embedding(states, self._features)

    def _gaussian(self, seen: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.actor(seen).unbind(dim=-1)
        return mean, log_std.clamp(*_LOG_STD_RANGE)

    def _sample(self, mean: Tensor, log_std: Tensor) -> Tensor:
        return mean + log_std.exp() * torch.randn(mean.shape, generator=self._generator)


def _twins(critics: EnsembleMLP, seen: Tensor) -> Tensor:
    """[agents, rows, features] -> [2 critics, agents, rows, 2 actions]."""
    return critics(seen.repeat(2, 1, 1)).unflatten(0, (2, -1))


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
