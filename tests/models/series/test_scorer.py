"""What holds for the scores of any trained detector."""

import numpy as np
import pytest

from models.series.options import SeriesOptions
from models.series.surprises import CONTEXT, Surprise, surprises
from tests.trainer.series.sensors import MINUTE, START, runs_of, series_of, sines, train

FAULTS = [slice(500, 600), slice(1200, 1300), slice(2000, 2100)]


def readings(points, seed=0, faults=FAULTS):
    """Three cycles, a channel that follows from them, and a counter."""
    cycles, rng = sines(points, seed=seed), np.random.default_rng(seed + 100)
    for stretch in faults:
        cycles[stretch, 1] -= 0.5
    follower = cycles[:, 0] + cycles[:, 2] + rng.normal(0, 0.05, points)
    return np.column_stack([cycles, follower, rng.gamma(20, 1, points).cumsum()])


@pytest.fixture(scope="module")
def history():
    return series_of(readings(2500), anomalies=FAULTS)


@pytest.fixture(scope="module")
def trained(history):
    return train(history, options=SeriesOptions())


def test_surprises_equal_their_definitions():
    errors = np.random.default_rng(0).normal(3, 0.3, (CONTEXT + 5, 1)).astype(np.float32)
    errors[-4:] = errors[-4]
    found, errors = surprises(errors, errors, np.ones(1), np.ones(1))[:, -1, 0], errors[:, 0]
    expected = {
        Surprise.POINT: errors[-1],
        Surprise.BRIEF: errors[-8:].mean(),
        Surprise.LASTING: errors[-32:].mean(),
        Surprise.ROUGH: np.abs(np.diff(errors[-17:])).mean() - 1,
        Surprise.FROZEN: 3,
    }
    np.testing.assert_allclose(found[list(expected)], list(expected.values()), rtol=1e-5)


def test_later_points_change_no_score(trained):
    values = readings(300, seed=1)
    values[250, 0] += 50
    longer = trained.raw(values)
    np.testing.assert_array_equal(trained.raw(values[:200]), longer[:200])
    assert longer[250] >= trained.fit.threshold


@pytest.mark.parametrize("new_points", [1, 7, 300])
def test_a_stream_scores_as_a_batch_from_a_bounded_context(trained, new_points):
    values, times = readings(6000, seed=1), START + MINUTE * np.arange(6000)
    values[40, 0], values[100:500, 2], values[5320:5450, 1] = 1e300, np.nan, 30
    batch = trained.calibrated(trained.raw(values))
    for start in [*range(0, 700, 3), *range(5300, 5600, 3)]:
        context = min(start, trained.scorer.context)
        held = slice(start - context, start + new_points)
        raw = trained.raw(values[held], context, times=times[held])
        expected = batch[start : start + new_points]
        np.testing.assert_allclose(trained.calibrated(raw), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["pump", "new"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e308, 1e308, 1e39])
def test_any_value_gets_a_finite_score(trained, value, name):
    values = readings(400)
    values[100], values[101], values[200:, 1] = value, -value, value
    assert np.isfinite(trained.raw(values, first=10, name=name)).all()
    assert np.isfinite(trained.findings(values, 101, name=name).size).all()


def test_labeled_anomalies_are_scored_out_of_fold(trained, history):
    labeled = history.labels == 1
    held_out, served = trained.fit.held_out, trained.raw(history.values)
    assert trained.fit.threshold < held_out[labeled].mean() < served[labeled].mean()


def test_a_labeled_kind_of_fault_is_caught_again_at_any_time(trained):
    flags = trained.flags(readings(6000, seed=1, faults=[slice(4830, 4930)]))
    assert flags[4860:4930].mean() > 0.9
    assert np.delete(flags, slice(4830, 4930 + trained.scorer.context)).mean() < 0.005


def test_a_point_unlike_the_labels_is_blamed_with_a_band_in_its_own_units(trained):
    values = readings(400, seed=1)
    values[350, 1] += 15
    assert np.flatnonzero(trained.flags(values))[0] == 350
    found, usual = trained.findings(values, 350), 30 + 2 * np.sin(2 * np.pi * 350 / 63)
    assert found.size.argmax() == 1
    np.testing.assert_allclose(found.bands[0, 1], usual + np.array([0, -0.8, 0.8]), atol=0.25)
    assert found.bands[0, 4, 0] == pytest.approx(values[349, 4] + 20, abs=1)


def test_many_series_at_once_score_as_each_alone(trained):
    random = np.random.default_rng(0)
    lengths = random.integers(1, 400, 60)
    fleet = [
        series_of(readings(each, seed=each), name=f"new {n}") for n, each in enumerate(lengths)
    ]
    fleet.append(series_of(readings(1_500)))
    alone = np.concatenate([trained.raw(each.values, name=each.name) for each in fleet])
    for share in (0.002, 0.5, 1):
        points = np.flatnonzero(random.random(len(alone)) <= share)
        together = trained.scorer.score(runs_of(*fleet), points)
        np.testing.assert_allclose(together, alone[points], atol=1e-5)
