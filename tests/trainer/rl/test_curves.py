import numpy as np
import pytest
import torch

from trainer.rl.curves import TrainingLog


def test_returns_are_discounted_and_kept_apart_by_agent():
    log = TrainingLog(gamma=0.5)
    for first in ([0, 0], [0, 8], [1, 1]):
        log.add({"td": torch.zeros(2)}, np.array([first, [3, 3]]))
    first, second = log.curves(["first", "second"])
    assert (first.agent, first.steps, first.returns) == ("first", [1, 2, 3], [2.5, 5, 2])
    assert second.returns == [6, 6, 6]


@pytest.mark.parametrize("steps", [30, 31, 1000])
def test_a_long_log_becomes_30_rounded_means(steps):
    log = TrainingLog()
    for step in range(1, steps + 1):
        log.add({"td": torch.tensor([step / 7])})
    (curve,) = log.curves(["only"])
    ends = np.array([0, *curve.steps])
    assert (len(curve.steps), curve.steps[-1], curve.returns) == (30, steps, [])
    assert curve.losses["td"] == pytest.approx((ends[:-1] + 1 + ends[1:]) / 14, rel=1e-3)
    assert max(len(str(loss)) for loss in curve.losses["td"]) <= 6
