"""The environment against equations 3, 4 and 5 of the DADS paper."""

import numpy as np
import pytest

from models.arrays import ANOMALY, NORMAL, UNLABELED
from models.tabular.options import DadsOptions
from trainer.rl.dads.environment import SearchEnvironment

ROWS = 100
LABELED, CONFIRMED, UNKNOWN = 0, 1, 50
ISOLATION = np.linspace(0, 1, ROWS)


def environment(seen=None, search_share=0.0, **options):
    """One agent, on rows that lie along a line."""
    labels = np.full(ROWS, UNLABELED, np.int8)
    labels[[LABELED, CONFIRMED]] = ANOMALY, NORMAL
    return SearchEnvironment(
        np.arange(ROWS, dtype=np.float32)[:, None],
        labels,
        np.ones((1, ROWS), bool) if seen is None else seen,
        ISOLATION,
        search_share,
        DadsOptions(**options),
        np.random.default_rng(0),
    )


def judge(world, row, flag, at_random=True):
    """The first walker's reward at `row`; the others wait at the labeled anomaly."""
    world.state[:] = LABELED
    world.state[0, 0] = row
    world.from_g_r[:] = at_random
    return world.step(np.full(world.state.shape, flag))[0, 0]


@pytest.mark.parametrize(
    ("row", "flag", "at_random", "reward"),
    [
        (LABELED, True, True, 1),
        (LABELED, False, True, -1),
        (UNKNOWN, False, True, 0.5),
        (UNKNOWN, False, False, 0),
        (UNKNOWN, True, True, 0),
        (CONFIRMED, False, False, 1),
        (CONFIRMED, True, True, -1),
    ],
)
def test_rewards(row, flag, at_random, reward):
    assert judge(environment(), row, flag, at_random) == reward


def test_flags_in_a_row_move_a_record_from_u_through_t_into_a():
    world = environment(search_share=0.5)
    world.steps_until_search = 0
    steps = [(judge(world, UNKNOWN, True), world.conf[0, UNKNOWN]) for _ in range(4)]
    assert steps == [(0, 1), (0, 2), (pytest.approx(5 * ISOLATION[UNKNOWN]), 3), (1, 3)]
    assert judge(world, UNKNOWN, False) == -1
    assert np.flatnonzero(world.found).tolist() == [UNKNOWN]


def test_a_record_waits_in_t_for_the_first_fifth_of_the_steps():
    world = environment(search_share=0.5, steps=50)
    for _ in range(10):
        judge(world, UNKNOWN, True)
    assert world.conf[0, UNKNOWN] == 2
    judge(world, UNKNOWN, True)
    assert world.found[0, UNKNOWN]


def test_one_pass_sends_a_record_back_to_u():
    world = environment()
    for flag in (True, True, False):
        judge(world, UNKNOWN, flag)
    assert world.conf[0, UNKNOWN] == 0


def test_search_stops_when_a_is_full_and_never_takes_a_confirmed_normal():
    world = environment(search_share=0.05, random_sampling=1)
    world.steps_until_search = 0
    for _ in range(30):
        world.step(np.ones(world.state.shape, bool))
    assert 1 <= world.found.sum() <= 4
    assert world.conf[0, CONFIRMED] == 0


@pytest.mark.parametrize(("flag", "low", "high"), [(True, 0, 5), (False, 49, 50)])
def test_distance_sampling_goes_near_after_a_flag_and_far_after_a_pass(flag, low, high):
    world = environment(walkers=512, candidates=32)
    world.state[:] = UNKNOWN
    world.step(np.full(world.state.shape, flag))
    assert world.from_g_r.mean() == pytest.approx(0.7, abs=0.06)
    assert low <= np.abs(world.state[~world.from_g_r] - UNKNOWN).mean() <= high


def test_an_agent_never_visits_the_rows_kept_from_it():
    world = environment(seen=np.arange(ROWS)[None] % 2 == 0)
    for step in range(10):
        world.step(np.full(world.state.shape, step % 2 == 0))
        assert not (world.state % 2).any()
