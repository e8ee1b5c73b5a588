"""Soft actor-critic: the paper's algorithm 1, for several agents in one set of batched networks.

An action is a = sigmoid(z) with Gaussian z. The environment only asks whether a > TH_score, so a
critic has two outputs, q(s, pass) and q(s, flag), and the soft value needs no network of its own:

    v(s) = P(pass) q(s, pass) + P(flag) q(s, flag) + alpha H(pi(. | s))
"""

import copy
import math

import torch
from torch import Tensor
from torch.nn import functional

from models.tabular.options import DadsOptions
from trainer.fit import Progress
from trainer.rl.curves import TrainingLog
from trainer.rl.environment import Environment
from trainer.rl.networks import EnsembleMLP
from trainer.rl.replay import Replay, Transitions

LOG_STD_RANGE = (-3.0, 1.0)
_REPLAYED_STEPS = 64
_AVERAGING_RATE = 0.03


class SAC:
    """Tensors are [agents, batch, ...], and a state is a row of `observations`."""

    def __init__(
        self, observations: Tensor, agents: int, options: DadsOptions, generator: torch.Generator
    ) -> None:
        self._observations, self._options, self._generator = observations, options, generator
        self.gamma, self.tau = options.discount, options.target_rate
        self.alpha = options.entropy_weight
        th_score = options.score_threshold
        self._z_threshold = math.log(th_score / (1 - th_score))

        sizes = [observations.shape[1], options.hidden_units, options.hidden_units, 2]
        self.actor = EnsembleMLP(agents, sizes, generator)
        """Gives the mean of z and its log standard deviation."""
        self.critics = EnsembleMLP(2 * agents, sizes, generator)
        """Every agent's q1, then every agent's q2."""
        self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.averaged_actor = copy.deepcopy(self.actor)
        """The result. No validation set can pick the best step, so the latest are averaged."""
        self._optimizer = torch.optim.AdamW(
            [*self.actor.parameters(), *self.critics.parameters()],
            options.learning_rate,
            weight_decay=options.weight_decay,
            fused=True,
        )

    def learn(self, environment: Environment, progress: Progress) -> TrainingLog:
        options, log = self._options, TrainingLog(self.gamma)
        replay = Replay(self.actor.count, _REPLAYED_STEPS * options.walkers, self._generator)
        for step in range(options.steps):
            state = torch.tensor(environment.state)
            flagged = self.act(state)
            reward = environment.step(flagged.numpy())
            next_state = torch.tensor(environment.state)
            replay.add(Transitions(state, flagged, torch.from_numpy(reward), next_state))

            log.add(self.update(replay.sample(options.batch_size)), reward)
            self.averaged_actor.follow(self.actor, max(_AVERAGING_RATE, 1 / (step + 1)))
            progress((step + 1) / options.steps)
        return log

    @torch.no_grad()
    def act(self, state: Tensor) -> Tensor:
        """Samples a from pi(. | s), and says whether a > TH_score."""
        return self._sample_z(*self._pi(self._observe(state))) > self._z_threshold

    def update(self, batch: Transitions) -> dict[str, Tensor]:
        """One gradient step. Returns each agent's losses."""
        s, next_s = self._observe(batch.state), self._observe(batch.next_state)

        # Both critics move toward r + gamma v(s'), by the lesser of the two target critics.
        with torch.no_grad():
            min_next_q = _twin_q(self.target_critics, next_s).amin(dim=0)
            td_target = batch.reward + self.gamma * self._v(next_s, min_next_q)
        q = _twin_q(self.critics, s)
        q_taken = torch.where(batch.action, q[..., 1], q[..., 0])
        critic_loss = (q_taken - td_target).square()

        # The actor maximises v(s), by the lesser of the two critics.
        actor_loss = -self._v(s, q.detach().amin(dim=0))

        # The two losses share no parameter, so one optimizer serves both.
        self._optimizer.zero_grad()
        (critic_loss.mean() + actor_loss.mean()).backward()
        self._optimizer.step()
        self._shrink_columns()
        self.target_critics.follow(self.critics, self.tau)
        return {"critic": critic_loss.detach().mean((0, 2)), "actor": actor_loss.detach().mean(1)}

    def _pi(self, s: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.actor(s).unbind(dim=-1)
        return mean, log_std.clamp(*LOG_STD_RANGE)

    def _sample_z(self, mean: Tensor, log_std: Tensor) -> Tensor:
        return mean + log_std.exp() * torch.randn(mean.shape, generator=self._generator)

    def _v(self, s: Tensor, q: Tensor) -> Tensor:
        mean, log_std = self._pi(s)
        p_flag = torch.special.ndtr((mean - self._z_threshold) / log_std.exp())
        z = self._sample_z(mean, log_std)
        # The Gaussian's entropy without its constant, plus log sigmoid'(z) for the squashing.
        entropy = log_std + z - 2 * functional.softplus(z)
        return torch.lerp(q[..., 0], q[..., 1], p_flag) + self.alpha * entropy

    @torch.no_grad()
    def _shrink_columns(self) -> None:
        """A group lasso step: with few labels, most columns can only add noise."""
        step = self._options.column_penalty * self._options.learning_rate
        for network in (self.actor, self.critics):
            weight = network.layers[0].weight
            size = weight.square().mean(dim=2, keepdim=True).sqrt_().clamp_(min=1e-8)
            weight.mul_((1 - step / size).clamp_(min=0))

    def _observe(self, state: Tensor) -> Tensor:
        return functional.embedding(state, self._observations)


def _twin_q(critics: EnsembleMLP, s: Tensor) -> Tensor:
    """[agents, batch, features] -> [q1 and q2, agents, batch, pass and flag]."""
    return critics(s.repeat(2, 1, 1)).unflatten(0, (2, -1))
