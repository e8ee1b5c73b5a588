"""Faults that nobody labeled, changes that last, and series that training never saw."""

import numpy as np
import pytest

from tests.trainer.series.sensors import noise, series_of, sines, train


def climbing(before, after):
    values = sines(before + 500 + after)
    values[before:, 0] += np.minimum(np.arange(500 + after) / 500, 1) * 20
    return values


USUAL = {
    "sines": sines,
    "noise": noise,
    "skewed": lambda points: np.exp(noise(points)),
    "counts": lambda points: np.random.default_rng(0).poisson(0.2, (points, 3)),
    "rare switches": lambda points: noise(points) > 2.8,
    "sparse readings": lambda points: np.where(
        noise(points, seed=1) > [-9, 0, 2], sines(points), np.nan
    ),
}


@pytest.mark.parametrize("make", USUAL.values(), ids=USUAL)
def test_later_usual_points_are_seldom_flagged(make):
    values = make(13_000)
    assert train(series_of(values[:3_000])).flags(values, first=3_000).mean() < 0.001


def test_a_spike_is_flagged_while_another_sensor_is_dead():
    values = sines(2_600, channels=10)
    trained = train(series_of(values[:2_000]))
    values[2_100:, 3] = np.nan
    values[2_500, 7] += 8
    assert set(np.flatnonzero(trained.flags(values))) <= {2_500, 2_501}
    assert trained.findings(values, 2_500).size.argmax() == 7


def test_a_constant_sensor_that_moves_is_flagged_and_blamed():
    values = sines(1500)
    values[:, 1], values[:, 2] = 5.0, np.nan
    trained = train(series_of(values[:1000]))
    values[1100:, 2], values[1300:, 1] = 1e6, 5.1
    assert np.flatnonzero(trained.flags(values)).tolist() == list(range(1300, 1500))
    assert trained.findings(values, 1400).size.argmax() == 1


def test_unreviewed_alerts_stay_out_of_the_baseline_however_long():
    values = climbing(before=1000, after=8000)
    trained = train(series_of(values), alerted=np.arange(len(values)) > 1100)
    assert trained.flags(values)[1400:].all()
    assert trained.fit.usual.max() < trained.fit.held_out[1400:].min()
    assert trained.new_levels == []


@pytest.mark.parametrize(("points", "spikes"), [(150, [70]), (5000, [1000, 2500])])
def test_faults_in_an_unlabeled_history_are_flagged_and_reviewed_first(points, spikes):
    values = noise(points)
    values[spikes, 0] += 30
    trained = train(series_of(values))
    assert sorted(trained.fit.review[: len(spikes)]) == spikes
    assert np.diff(np.sort(trained.fit.review)).min() > 16


def test_a_false_alarm_that_is_labeled_normal_stops():
    values = sines(3000)
    values[2000:2010, 0] += 8
    assert train(series_of(values)).flags(values)[2000:2010].all()
    confirmed = train(series_of(values, normal=[slice(2000, 2012)]))
    assert not confirmed.flags(values).any()
    assert not np.isin(confirmed.fit.review, range(2000, 2012)).any()


@pytest.mark.parametrize(("since", "labeled"), [(2_900, True), (2_000, True), (1_500, False)])
def test_a_new_level_is_usual_at_the_old_sensitivity(since, labeled):
    values = 100 + 2 * noise(4_000, channels=1)
    values[since:] += 30
    trained = train(series_of(values[:3_000], normal=[slice(since, None)] * labeled))
    assert len(trained.new_levels) == (not labeled)
    assert not trained.flags(values, first=3_000).any()
    for change in (5, 100, -30, -60):
        moved = values + change * (np.arange(4_000) >= 3_500)[:, None]
        assert trained.flags(moved, first=3_540).mean() > 0.95


def test_a_brief_new_level_at_the_end_is_a_fault():
    values = noise(3_000)
    values[2_900:, 0] += 15
    assert train(series_of(values)).flags(values)[2_900:].all()


def test_each_series_has_its_own_baseline():
    cold, hot = sines(800), sines(800, seed=1) + 30
    trained = train(series_of(cold, name="cold"), series_of(hot, name="hot"))
    assert not trained.flags(hot, name="hot").any()
    assert trained.flags(hot, name="cold").all()


@pytest.mark.parametrize(("times", "plus"), [(1, 0), (1, 500), (40, 0), (0.01, -3)])
def test_a_newcomer_takes_its_level_and_size_from_its_first_points(times, plus):
    trained = train(series_of(sines(2_000)))
    values = times * sines(1_000, seed=1) + plus
    values[800:820, 1] += 3 * times
    scores = trained.raw(values, name="new")
    assert np.isnan(scores).tolist() == [point < 8 for point in range(1_000)]
    assert not (scores[:800] >= 1).any()
    assert (scores[800:820] >= 1).mean() > 0.8


@pytest.mark.parametrize("since", [20, 50, 100])
def test_a_fault_among_a_newcomers_first_points_does_not_become_its_baseline(since):
    values = 75 + noise(600, seed=1)
    values[since:, 0] += 25
    assert train(series_of(noise(1_000))).flags(values, name="new")[since:].all()
