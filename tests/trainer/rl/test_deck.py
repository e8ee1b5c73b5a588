import numpy as np
import pytest

from trainer.rl.environment import Deck


def test_a_reserved_group_gets_its_share_from_the_agents_that_see_it():
    row = np.arange(100)
    seen = np.array([row < 50, row >= 50])
    deck = Deck(seen, row % 2 == 0, np.random.default_rng(0), [(row == 1, 0.2)])
    first, second = deck.draw(100, 100)
    assert np.mean(first == 1) == pytest.approx(0.2, abs=0.02)
    assert set(first.flat) == {1, *range(0, 50, 2)}
    assert set(second.flat) == set(range(50, 100, 2))
