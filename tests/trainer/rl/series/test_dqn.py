import pytest
import torch

from models.series.options import SeriesOptions
from tests.trainer.rl.corridor import GAMMA, OBSERVATIONS, Corridor, optimal_q
from trainer.fit import ignore_progress
from trainer.rl.series.dqn import DQN


@pytest.mark.parametrize(("gamma", "flags"), [(GAMMA, [1, 1, 1, 1]), (0, [0, 0, 0, 1])])
def test_the_values_are_those_of_value_iteration(gamma, flags):
    options = SeriesOptions(
        discount=gamma, agent_steps=600, target_rate=0.2, input_noise=0, input_penalty=0
    )
    dqn = DQN(OBSERVATIONS, 2, options, torch.Generator().manual_seed(0))
    dqn.learn(Corridor(2, options.walkers), ignore_progress)
    for q in dqn.q_network(OBSERVATIONS).detach().numpy():
        assert q == pytest.approx(optimal_q(gamma), abs=0.05)
        assert q.argmax(axis=1).tolist() == flags
