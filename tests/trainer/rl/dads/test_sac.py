"""The update against a plain transcription of soft actor-critic, and what it learns."""

import copy
import math

import numpy as np
import pytest
import torch
from torch.distributions import Normal, SigmoidTransform

from models.arrays import ANOMALY, UNLABELED
from models.tabular.options import DadsOptions
from tests.trainer.rl.corridor import GAMMA, OBSERVATIONS, Corridor
from trainer.fit import ignore_progress
from trainer.rl.dads.environment import SearchEnvironment
from trainer.rl.dads.sac import LOG_STD_RANGE, SAC
from trainer.rl.replay import Transitions

AGENTS, BATCH = 2, 5
OPTIONS = DadsOptions(discount=0.9, entropy_weight=0.3, target_rate=0.25)


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def observations(generator):
    return 3 * torch.randn(20, 3, generator=generator)


@pytest.fixture
def batch(generator):
    state, next_state = torch.randint(20, (2, AGENTS, BATCH), generator=generator)
    coin, reward = torch.randn(2, AGENTS, BATCH, generator=generator)
    return Transitions(state, coin > 0, reward, next_state)


@pytest.fixture
def sac(observations, batch, generator):
    """A few updates in, so that the target critics differ from the critics."""
    sac = SAC(observations, AGENTS, OPTIONS, generator)
    for _ in range(5):
        sac.update(batch)
    return sac


def twin_q(critics, agent, s):
    both = critics(s[None])[:, 0]
    return both[agent], both[AGENTS + agent]


def soft_value(actor, critics, agent, s, noise):
    mean, log_std = actor(s[None])[agent, 0]
    pi = Normal(mean, log_std.clamp(*LOG_STD_RANGE).exp())
    squash = SigmoidTransform()
    p_pass = pi.cdf(squash.inv(torch.tensor(OPTIONS.score_threshold)))
    q_pass, q_flag = torch.minimum(*twin_q(critics, agent, s)).detach()
    z = pi.mean + pi.stddev * noise
    entropy = pi.entropy() + squash.log_abs_det_jacobian(z, squash(z))
    constant = math.log(2 * math.pi * math.e) / 2
    return p_pass * q_pass + (1 - p_pass) * q_flag + OPTIONS.entropy_weight * (entropy - constant)


def test_losses_and_gradients_equal_a_transcription(sac, observations, batch, generator):
    actor, critics, targets = copy.deepcopy([sac.actor, sac.critics, sac.target_critics])
    same_draws = generator.clone_state()
    next_noise, noise = (torch.randn(AGENTS, BATCH, generator=same_draws) for _ in range(2))
    critic_loss, actor_loss = torch.zeros(AGENTS), torch.zeros(AGENTS)
    for agent, i in np.ndindex(AGENTS, BATCH):
        state, action, reward, next_state = (field[agent, i] for field in batch)
        s, next_s = observations[state], observations[next_state]
        next_v = soft_value(actor, targets, agent, next_s, next_noise[agent, i]).detach()
        for q in twin_q(critics, agent, s):
            error = q[int(action)] - (reward + OPTIONS.discount * next_v)
            critic_loss[agent] += error**2 / (2 * BATCH)
        actor_loss[agent] -= soft_value(actor, critics, agent, s, noise[agent, i]) / BATCH

    losses = sac.update(batch)

    torch.testing.assert_close(losses, {"critic": critic_loss, "actor": actor_loss})
    for loss, before, after in [
        (critic_loss, critics, sac.critics),
        (actor_loss, actor, sac.actor),
    ]:
        expected = torch.autograd.grad(loss.mean(), list(before.parameters()))
        torch.testing.assert_close([each.grad for each in after.parameters()], list(expected))


def test_the_target_critics_follow_by_tau(sac, batch):
    before = copy.deepcopy(sac.target_critics)
    sac.update(batch)
    networks = before, sac.critics, sac.target_critics
    for old, critic, new in zip(*(each.parameters() for each in networks), strict=True):
        torch.testing.assert_close(new, 0.25 * critic + 0.75 * old)
        assert not torch.equal(new, old)


@pytest.mark.parametrize(("gamma", "flags"), [(GAMMA, [1, 1, 1, 1]), (0, [0, 0, 0, 1])])
def test_only_a_discount_makes_it_wait_for_a_later_reward(gamma, flags, generator):
    options = DadsOptions(discount=gamma)
    sac = SAC(OBSERVATIONS, AGENTS, options, generator)
    sac.learn(Corridor(AGENTS, options.walkers), ignore_progress)
    actions = sac.averaged_actor(OBSERVATIONS)[..., 0].sigmoid()
    assert (actions > options.score_threshold).int().tolist() == [flags] * AGENTS


def test_search_finds_planted_anomalies(generator):
    rng, options = np.random.default_rng(0), DadsOptions()
    features = rng.normal(size=(2000, 6)).astype(np.float32)
    features[:65, :2] += 4
    labels = np.where(np.arange(2000) < 5, ANOMALY, UNLABELED).astype(np.int8)
    seen, unsup = np.ones((2, 2000), bool), np.full(2000, 0.5)
    environment = SearchEnvironment(features, labels, seen, unsup, 0.03, options, rng)
    SAC(torch.from_numpy(features), 2, options, generator).learn(environment, ignore_progress)
    assert environment.found[:, 5:65].mean() > 0.6
    assert environment.found[:, 65:].mean() < 0.01
