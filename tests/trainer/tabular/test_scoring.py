import numpy as np
import pytest

from models.checkpoint.calibration import score_at
from tests.trainer.tabular.tables import CONSTANT, KNOWN_KIND, LEVEL, UNIT, records


def test_a_score_does_not_depend_on_the_batch(detector):
    batch = np.vstack([records(50, 3, KNOWN_KIND / 2, spread=2), records(950, 4)])
    alone = np.concatenate([detector.scores(row[None]) for row in batch])
    assert detector.scores(batch) == pytest.approx(alone, abs=1e-6)
    assert detector.scores(batch[[0] * 1000]) == pytest.approx(alone[0], abs=1e-6)
    assert detector.raw(batch[:0]).shape == (0,)


def test_columns_near_a_million_and_near_a_thousandth_both_count(detector):
    both, large, small = (
        np.median(detector.raw(records(200, 3, KNOWN_KIND * (np.arange(8) != dropped))))
        for dropped in (None, 2, 1)
    )
    assert both > max(large, small)
    assert min(large, small) > np.quantile(detector.fit.usual, 0.9)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e39, 1e308, -1e308, 5e-324])
def test_any_number_gets_a_finite_score(detector, value):
    in_one_column = np.where(np.eye(len(LEVEL), dtype=bool), value, LEVEL)
    assert np.isfinite(detector.raw(np.vstack([in_one_column, [value] * len(LEVEL)]))).all()


@pytest.mark.parametrize("direction", [1, -1])
def test_one_column_far_outside_is_flagged_and_farther_ranks_higher(each_detector, direction):
    for column in range(CONSTANT):
        pushed = np.tile(LEVEL, (4, 1))
        pushed[:, column] += direction * UNIT[column] * np.array([20, 1e3, 1e9, 1e40])
        assert each_detector.flagged(pushed).all()
        assert (np.diff(each_detector.scores(pushed)) > 0).all()


def test_a_new_kind_within_every_columns_range_is_flagged(detector):
    assert detector.flagged(records(50, 3, np.array([3, -3, 3, 3, -3, 3, 0, 0]), 0.1)).all()


def test_a_constant_column_that_moves_raises_the_score(each_detector):
    usual = records(100, 3)
    moved = usual.copy()
    moved[:, CONSTANT] += 0.001
    assert (each_detector.raw(moved) > each_detector.raw(usual)).all()


@pytest.mark.parametrize(
    ("name", "fewest"),
    # With no labels, some hidden anomalies pass for the usual tail, which errs on the quiet side.
    [
        ("detector", 55),
        ("on_clean_data", 55),
        ("unsupervised_on_clean_data", 55),
        ("unsupervised", 25),
    ],
)
def test_a_false_alarm_rate_holds_on_fresh_records(request, name, fewest):
    scores = request.getfixturevalue(name).scores(records(20_000, 5))
    assert fewest <= np.sum(scores >= score_at(0.005)) <= 160


def test_default_verdicts_spare_usual_records(each_detector):
    assert each_detector.flagged(records(5000, 5)).mean() < 0.015


@pytest.mark.parametrize("name", ["detector", "unsupervised", "on_clean_data"])
def test_default_verdicts_catch_anomalies(request, name):
    assert request.getfixturevalue(name).flagged(records(300, 6, KNOWN_KIND)).mean() > 0.9
