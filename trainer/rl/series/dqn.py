"""Deep Q-learning, for several agents in one batched network."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.series.options import SeriesOptions
from trainer.fit import Progress
from trainer.rl.networks import EnsembleMLP
from trainer.rl.replay import Replay, Transitions
from trainer.rl.series.environment import Environment

_REPLAY_CAPACITY = 20_000
_FINAL_EXPLORATION = 0.1
# Features are cut off this many deviations from their mean: a network extrapolates badly.
_FEATURE_LIMIT = 6.0


class Standardize(nn.Module):
    """Gives each visible feature mean 0 and deviation 1, and sets the others to 0."""

    def __init__(self, features: Tensor, visible: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(features.mean(dim=0))
        self.scale = nn.Buffer(visible / features.std(dim=0).clamp(min=1e-3))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp(-_FEATURE_LIMIT, _FEATURE_LIMIT)


class DeepQ:
    """Each Q-network gives the values of "normal" and "anomaly", in that order."""

    def __init__(
        self,
        features: Tensor,
        visible: Tensor,
        agents: int,
        options: SeriesOptions,
        generator: torch.Generator,
    ) -> None:
        self._options, self._generator = options, generator
        self.standardize = Standardize(features, visible)
        self._features = self.standardize(features)
        sizes = [features.shape[1], options.agent_width, options.agent_width, 2]
        self.network = EnsembleMLP(agents, sizes, generator)
        self._target = copy.deepcopy(self.network).requires_grad_(False)
        self._optimizer = torch.optim.Adam(
            self.network.parameters(), options.agent_learning_rate, fused=True
        )

    def learn(self, environment: Environment, progress: Progress) -> None:
        options = self._options
        replay = Replay(self.network.members, _REPLAY_CAPACITY, self._generator)
        states = environment.start(options.walkers)
        for step in range(options.agent_steps):
            done = step / options.agent_steps
            actions = self._act(states, exploration=max(_FINAL_EXPLORATION, 1 - 2 * done))
            following = environment.step(states, actions)
            replay.add(Transitions(states, actions, environment.reward(states, actions), following))
            states = following
            # The step size fades over the second half, so the last update is no lucky draw.
            fade = min(1, 2 - 2 * done)
            self._optimizer.param_groups[0]["lr"] = options.agent_learning_rate * fade
            self._update(replay.sample(options.agent_batch_size))
            progress(done)

    @torch.no_grad()
    def advantages(self, features: Tensor) -> Tensor:
        """[agents, rows]: how much more "anomaly" is worth than "normal"."""
        return self.network(self.standardize(features)).diff().squeeze(2)

    @torch.no_grad()
    def _act(self, states: Tensor, exploration: float) -> Tensor:
        values = self.network(self._observe(states))
        explore, coin = torch.rand(2, *states.shape, generator=self._generator)
        return torch.where(explore < exploration, coin < 0.5, values[..., 1] > values[..., 0])

    def _update(self, batch: Transitions) -> None:
        later = self._target(self._observe(batch.next_state)).amax(dim=2)
        values = self.network(self._observe(batch.state))
        taken = torch.where(batch.action, values[..., 1], values[..., 0])
        loss = functional.mse_loss(taken, batch.reward + self._options.discount * later)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        self._target.follow(self.network, self._options.target_rate)

    def _observe(self, states: Tensor) -> Tensor:
        return functional.embedding(states, self._features)
