"""Faults that nobody labeled, and usual behaviour that must stay quiet."""

from dataclasses import replace

import numpy as np
import pytest

from tests.trainer.series.sensors import run_of, sines, train


def noise(points, seed=0):
    return np.random.default_rng(seed).normal(size=(points, 3))


def climbing(before, after):
    values = sines(before + 500 + after)
    values[before:, 0] += np.minimum(np.arange(500 + after) / 500, 1) * 20
    return values


USUAL = {
    "sines": sines,
    "noise": noise,
    "skewed": lambda points, seed: np.exp(noise(points, seed=seed)),
    "counts": lambda points, seed: np.random.default_rng(seed).poisson(0.2, (points, 3)) * 1.0,
    "rare switches": lambda points, seed: (noise(points, seed=seed) > 2.8) * 1.0,
    "sparse readings": lambda points, seed: np.where(
        noise(points, seed=seed) > [-9, 0, 2], sines(points, seed=seed), np.nan
    ),
}


@pytest.mark.parametrize("make", USUAL.values(), ids=USUAL)
def test_fresh_usual_points_are_seldom_flagged(make):
    assert train(run_of(make(3000, seed=0))).flags(make(10_000, seed=1)).mean() < 0.004


def test_a_spike_is_flagged_while_another_sensor_is_dead():
    trained = train(run_of(sines(2000, channels=10)))
    values = sines(600, channels=10, seed=1)
    values[100:, 3] = np.nan
    values[500, 7] += 8
    assert set(np.flatnonzero(trained.flags(values))) == {500, 501}
    assert trained.scorer.blame(values, "pump")[500].argmax() == 7


def test_a_constant_sensor_that_moves_is_flagged_and_blamed():
    values = sines(1500)
    values[:, 1], values[:, 2] = 5.0, np.nan
    trained = train(run_of(values[:1000]))
    values[1100:, 2], values[1300:, 1] = 1e6, 5.1
    assert np.flatnonzero(trained.flags(values)).tolist() == list(range(1300, 1500))
    assert trained.scorer.blame(values, "pump")[1400].argmax() == 1


@pytest.mark.parametrize("trained_on", [1500, 2500], ids=["before it", "retrained"])
def test_a_temperature_that_stays_high_stays_flagged(trained_on):
    values = climbing(before=1500, after=2000)
    flags = train(run_of(values[:trained_on])).flags(values)
    assert flags[1900:].all()
    assert not flags[:1500].any()


def test_unreviewed_alerts_stay_out_of_the_baseline_however_long():
    values = climbing(before=1000, after=8000)
    trained = train(replace(run_of(values), alerted=np.arange(len(values)) > 1100))
    assert trained.flags(values)[1400:].all()
    assert trained.fit.usual.max() < trained.fit.held_out[1400:].min()


@pytest.mark.parametrize("points", [150, 5000])
def test_faults_in_an_unlabeled_history_are_flagged_and_reviewed_first(points):
    values, spikes = sines(points), [points // 5, points // 2]
    values[spikes, 0] += 15
    trained = train(run_of(values))
    assert trained.flags(values)[spikes].all()
    assert sorted(trained.fit.review[:2]) == pytest.approx(spikes, abs=1)
    assert np.diff(np.sort(trained.fit.review)).min() > 16


def test_a_false_alarm_that_is_labeled_normal_stops():
    values = sines(3000)
    values[2000:2010, 0] += 8
    assert train(run_of(values)).flags(values)[2000:2010].all()
    confirmed = train(run_of(values, normal=[slice(2000, 2012)]))
    assert not confirmed.flags(values).any()
    assert not np.isin(confirmed.fit.review, range(2000, 2012)).any()


def test_each_series_has_its_own_baseline():
    cold, hot = sines(800), sines(800, seed=1) + 30
    trained = train(run_of(cold, series="cold"), run_of(hot, series="hot"))
    assert not trained.flags(hot, "hot").any()
    assert trained.flags(hot, "cold")[10:].all()
    assert trained.scorer.knows("hot")
    assert not trained.scorer.knows("new")
    assert not trained.flags(hot, "new").any()
