"""Deep Q-learning, for several agents in one batched network."""

import copy

import torch
from torch import Tensor
from torch.nn import functional

from models.series.options import SeriesOptions
from trainer.fit import Progress
from trainer.rl.curves import TrainingLog
from trainer.rl.environment import Environment
from trainer.rl.networks import EnsembleMLP
from trainer.rl.replay import Replay, Transitions

_REPLAY_CAPACITY = 20_000
_FINAL_EPSILON = 0.1
# Noise is drawn once, since drawing it for every batch would take longer than the update.
_NOISE_ROWS = 4_096


class DQN:
    """Tensors are [agents, batch, ...], and a state is a row of `observations`."""

    def __init__(
        self, observations: Tensor, agents: int, options: SeriesOptions, generator: torch.Generator
    ) -> None:
        self._observations, self._options, self._generator = observations, options, generator
        self.gamma, self.tau = options.discount, options.target_rate
        noise = torch.randn(_NOISE_ROWS, observations.shape[1], generator=generator)
        self._noise = options.input_noise * noise

        sizes = [observations.shape[1], options.agent_width, options.agent_width, 2]
        self.q_network = EnsembleMLP(agents, sizes, generator)
        """Gives Q(s, a^0) for "normal" and Q(s, a^1) for "anomaly"."""
        self.target_network = copy.deepcopy(self.q_network).requires_grad_(False)
        self._optimizer = torch.optim.Adam(
            self.q_network.parameters(), options.agent_learning_rate, fused=True
        )

    def learn(self, environment: Environment, progress: Progress) -> TrainingLog:
        options, log = self._options, TrainingLog(self.gamma)
        replay = Replay(self.q_network.count, _REPLAY_CAPACITY, self._generator)
        for step in range(options.agent_steps):
            done = step / options.agent_steps
            state = torch.tensor(environment.state)
            flagged = self.act(state, epsilon=max(_FINAL_EPSILON, 1 - 2 * done))
            reward = environment.step(flagged.numpy())
            next_state = torch.tensor(environment.state)
            replay.add(Transitions(state, flagged, torch.from_numpy(reward), next_state))

            # The step size falls to 0 over the second half, so no late batch sways the result.
            fade = min(1, 2 - 2 * done)
            self._optimizer.param_groups[0]["lr"] = options.agent_learning_rate * fade
            log.add(self.update(replay.sample(options.agent_batch_size)), reward)
            progress(done)
        return log

    @torch.no_grad()
    def act(self, state: Tensor, epsilon: float) -> Tensor:
        """Epsilon-greedy. True is a^1."""
        q = self.q_network(self._observe(state))
        explore, coin = torch.rand(2, *state.shape, generator=self._generator)
        return torch.where(explore < epsilon, coin < 0.5, q[..., 1] > q[..., 0])

    def update(self, batch: Transitions) -> dict[str, Tensor]:
        """One gradient step. Returns each agent's loss."""
        with torch.no_grad():
            max_next_q = self.target_network(self._observe(batch.next_state)).amax(dim=2)
            td_target = batch.reward + self.gamma * max_next_q
        q = self.q_network(self._observe(batch.state))
        q_taken = torch.where(batch.action, q[..., 1], q[..., 0])
        td_loss = (q_taken - td_target).square()

        self._optimizer.zero_grad()
        # A few events fit many rules. The one that reads the fewest inputs holds best on new ones.
        reliance = self.q_network.layers[0].weight.norm(dim=2).sum(dim=1)
        (td_loss.mean() + self._options.input_penalty * reliance.mean()).backward()
        self._optimizer.step()
        self.target_network.follow(self.q_network, self.tau)
        return {"td": td_loss.detach().mean(dim=1)}

    def _observe(self, state: Tensor) -> Tensor:
        """With noise, so that the agent cannot learn its few events by heart."""
        rows = torch.randint(len(self._noise), state.shape, generator=self._generator)
        return functional.embedding(state, self._observations) + functional.embedding(
            rows, self._noise
        )
