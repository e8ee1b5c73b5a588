"""The paper's four equations, and TS2Vec's loss, each against a plain transcription."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from models.series.options import SeriesOptions
from trainer.rl.series.dqn import DQN
from trainer.rl.series.environment import Points, SeriesEnvironment
from trainer.rl.series.ts2vec import Encoder, hierarchical_loss

ROWS = 40
ANOMALOUS = np.arange(ROWS) >= 35


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def z(generator):
    return torch.randn(ROWS, 6, generator=generator) + 3 * torch.from_numpy(ANOMALOUS)[:, None]


@pytest.fixture
def r_i(generator):
    return torch.rand(ROWS, generator=generator)


@pytest.fixture
def environment(z, r_i):
    points = Points(z.numpy(), r_i.numpy(), ANOMALOUS, np.ones(ROWS), np.arange(ROWS) < ROWS - 1)
    return SeriesEnvironment(points, np.ones((1, ROWS), bool), 64, 4, np.random.default_rng(0))


def test_equation_1_moves_to_the_next_point_or_the_farthest(environment, z):
    states = np.arange(34)[None]
    subsample = np.random.default_rng(0).integers(35, size=(1, 34, 5))
    flag = np.ones(states.shape, bool)
    farthest = [
        max(subsample[0, state].tolist(), key=lambda s: torch.dist(z[state], z[s]))
        for state in range(34)
    ]
    assert environment.g_u(states, flag, subsample).tolist() == (states + 1).tolist()
    assert environment.g_u(states, ~flag, subsample).tolist() == [farthest]


def test_half_of_the_observations_are_labeled_anomalies(environment):
    # Row 34 is followed by a labeled anomaly, which equation 1 must not return.
    environment.state = np.full((1, 20_000), 34)
    environment.step(np.ones((1, 20_000), bool))
    following = environment.state
    assert ANOMALOUS[following].mean() == pytest.approx(0.5, abs=0.02)
    assert set(following.flatten().tolist()) == set(range(ROWS))


@pytest.mark.parametrize(
    ("state", "action", "extrinsic"), [(36, True, 1), (3, False, 0), (36, False, -1), (3, True, -1)]
)
def test_equations_2_and_4_give_the_rewards(environment, r_i, state, action, extrinsic):
    environment.state, actions = np.array([[state]]), np.array([[action]])
    assert environment.r_e(environment.state, actions).item() == extrinsic
    assert environment.step(actions).item() == pytest.approx(extrinsic + r_i[state])


def test_equation_3_equals_masking_one_point_at_a_time(generator):
    encoder = Encoder(3, SeriesOptions(), generator).requires_grad_(False)
    levels = torch.randn(encoder.context + 30, 3, generator=generator)
    z, r_i = encoder.z_and_r_i(levels)
    torch.testing.assert_close(z, encoder(levels))
    for point in range(30):
        visible = (torch.arange(len(levels)) != encoder.context + point)[:, None]
        similarity = functional.cosine_similarity(z, encoder(levels, visible))[point]
        assert r_i[point].item() == pytest.approx(1 - similarity.item(), abs=1e-5)


def test_the_contrastive_loss_is_that_of_ts2vec(generator):
    def contrast(views):
        """[2, items, size]: each vector against its other view, among all other vectors."""
        vectors, items = views.flatten(0, 1), views.shape[1]
        terms = []
        for index, vector in enumerate(vectors):
            others = torch.cat([vectors[:index], vectors[index + 1 :]])
            terms.append((others @ vector).logsumexp(0) - vector @ vectors[index - items])
        return torch.stack(terms).mean()

    views = torch.randn(2, 3, 2, 4, generator=generator)
    instance = (contrast(views[:, :, 0]) + contrast(views[:, :, 1])) / 2
    temporal = sum(contrast(views[:, crop]) for crop in range(3)) / 3
    pooled = contrast(views.amax(dim=2))
    torch.testing.assert_close(hierarchical_loss(views), (instance + temporal + pooled) / 3)


def test_the_agent_learns_the_gap_between_the_rewards(environment, z, generator):
    agent = DQN(z, 1, SeriesOptions(discount=0), generator)
    agent.learn(environment, lambda done: None)
    advantages = agent.q_network(z).diff().detach().flatten().numpy()
    assert advantages[ANOMALOUS].mean() == pytest.approx(2, abs=0.2)
    assert advantages[~ANOMALOUS].mean() == pytest.approx(-1, abs=0.2)
