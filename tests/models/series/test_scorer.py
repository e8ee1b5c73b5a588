"""What holds for the scores of any trained detector."""

import numpy as np
import pytest

from models.series.options import SeriesOptions
from models.series.scorer import Wanted
from models.series.statistics import CLIP, CONTEXT, STATISTICS, trailing_statistics
from tests.trainer.series.sensors import run_of, sines, train, with_dips

DIPS = [slice(500, 600), slice(1200, 1300), slice(2000, 2100)]


@pytest.fixture(scope="module")
def history():
    return run_of(with_dips(sines(2500), DIPS), anomalies=DIPS)


@pytest.fixture(scope="module")
def trained(history):
    return train(history, options=SeriesOptions())


def test_statistics_equal_their_definitions():
    levels, steps = np.random.default_rng(0).normal(size=(2, CONTEXT + 5, 2))
    latest = trailing_statistics(levels, steps)[-1]
    for (kind, width), found in zip(STATISTICS, latest, strict=True):
        window = (steps if kind == "step" else levels)[-width:]
        mean = (window.clip(-CLIP, CLIP) if width > 1 else window).mean(axis=0)
        expected = {"highest": window.max(axis=0), "lowest": window.min(axis=0)}.get(kind, mean)
        np.testing.assert_allclose(found, expected)


def test_later_points_change_no_score(trained):
    values = sines(300, seed=1)
    values[250, 0] += 50
    longer = trained.scorer.raw(values, "pump")
    np.testing.assert_array_equal(trained.scorer.raw(values[:200], "pump"), longer[:200])
    assert longer[250] >= trained.fit.threshold


@pytest.mark.parametrize("new_points", [1, 7, 300])
def test_a_stream_scores_as_a_batch(trained, new_points):
    values = with_dips(sines(7000, seed=1), DIPS)
    values[40, 0], values[100:500, 2] = 1e300, np.nan
    batch = trained.calibrated(trained.scorer.raw(values, "pump"))
    for start in [*range(0, 700, 3), *range(5300, 5600, 3)]:
        context = min(start, trained.fit.state.context_points)
        raw = trained.scorer.raw(values[start - context : start + new_points], "pump", context)
        expected = batch[start : start + new_points]
        np.testing.assert_allclose(trained.calibrated(raw), expected, rtol=0, atol=1e-7)


def test_only_the_first_points_have_no_score(trained):
    warmup = trained.fit.state.warmup_points
    for length in (0, 1, warmup, warmup + 1, 50):
        scores = trained.scorer.raw(sines(length), "pump")
        assert np.isnan(scores).tolist() == [point < warmup for point in range(length)]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e308, 1e308, 1e39])
def test_any_value_gets_a_finite_score(trained, value):
    values = sines(400)
    values[100], values[101], values[200:, 1] = value, -value, value
    assert np.isfinite(trained.scorer.raw(values, "pump", first=10)).all()
    assert np.isfinite(trained.scorer.blame(values, "pump")).all()


def test_the_graph_gives_the_scores_that_the_trainer_saw(trained, history):
    unlabeled = history.labels == 0
    served = trained.scorer.raw(history.values, "pump")
    np.testing.assert_allclose(served[unlabeled], trained.fit.held_out[unlabeled], atol=1e-4)


def test_labeled_anomalies_are_scored_out_of_fold(trained, history):
    labeled = history.labels == 1
    held_out, served = trained.fit.held_out, trained.scorer.raw(history.values, "pump")
    assert trained.fit.threshold < held_out[labeled].mean() < served[labeled].mean()


def test_a_labeled_kind_of_fault_is_caught_again(trained):
    flags = trained.flags(with_dips(sines(3000, seed=1), [slice(830, 930)]))
    assert flags[860:930].mean() > 0.9
    assert flags[:830].mean() + flags[1000:].mean() < 0.005


def test_a_point_unlike_the_labels_is_flagged_and_blamed(trained):
    values = sines(400, seed=1)
    values[350, 2] += 15
    assert np.flatnonzero(trained.flags(values))[0] == 350
    assert trained.scorer.blame(values, "pump", first=350)[0].argmax() == 2


def test_the_usual_range_is_in_raw_units(trained):
    low, high = trained.scorer.usual_range("pump")
    np.testing.assert_allclose([low, high], [[17.5, 27.5, 37.5], [22.5, 32.5, 42.5]], atol=0.3)


@pytest.mark.parametrize("labeled", [True, False])
def test_many_runs_at_once_score_as_each_alone(trained, labeled):
    scorer = trained.scorer if labeled else train(run_of(sines(900))).scorer
    random = np.random.default_rng(0)
    runs = [sines(length, seed=length) for length in random.integers(1, 400, 80)]
    names = random.choice(["pump", "new"], len(runs)).tolist()
    depths = np.concatenate([np.arange(len(run)) for run in runs])
    baselines = scorer.baselines_of(names).repeat([len(run) for run in runs])
    alone = np.concatenate([scorer.raw(run, name) for run, name in zip(runs, names, strict=True)])
    for share in (0.002, 0.5, 1):
        points = np.flatnonzero(random.random(len(depths)) <= share)
        wanted = Wanted(points, depths[points], baselines[points])
        np.testing.assert_allclose(scorer.score(np.vstack(runs), wanted), alone[points], atol=1e-6)
