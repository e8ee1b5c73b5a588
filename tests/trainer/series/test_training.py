"""Whole jobs: what labels add, and awkward histories."""

import numpy as np
import pytest

from models.series.options import SeriesOptions
from tests.trainer.series.sensors import noise, series_of, sines, train

FAULT = slice(900, 1100)


def rattling(points, stretches, seed=0):
    """Channel 1 is a little noisier, which novelty alone hardly sees."""
    values = noise(points, seed=seed)
    for stretch in stretches:
        values[stretch, 1] *= 1.9
    return values


@pytest.fixture(scope="module")
def labeled():
    return series_of(rattling(3000, [FAULT]), anomalies=[FAULT])


def test_a_seed_repeats_a_run(labeled):
    first, again, other = (train(labeled, seed=seed).fit for seed in (1, 1, 2))
    assert (first.graph, first.state.blend) == (again.graph, again.state.blend)
    assert first.graph != other.graph


def test_every_agent_and_the_encoder_have_learning_curves(labeled):
    *agents, encoder = train(labeled).fit.curves
    assert [curve.agent for curve in agents[:2]] == ["DQN", "DQN without fold 1"]
    assert len(agents) == 4
    for curve in agents:
        assert curve.steps == list(range(5, 151, 5))
        assert curve.returns[-1] > curve.returns[0]
        assert curve.losses["td"][-1] < curve.losses["td"][0]
    assert (encoder.steps, encoder.returns) == ([1, 2, 3, 4, 5], [])
    assert min(encoder.losses["contrastive"]) > 0
    assert train(series_of(labeled.values)).fit.curves == []


@pytest.mark.parametrize("policy_only", [False, True])
def test_one_labeled_incident_teaches_its_like(labeled, policy_only):
    steps, later = [], rattling(6_000, [slice(4_000, 4_200)], seed=1)
    trained = train(
        labeled, options=SeriesOptions(), policy_only=policy_only, progress=steps.append
    )
    flags, unaided = trained.flags(later), train(series_of(noise(3000))).flags(later)
    assert flags[4_000:4_200].mean() > 0.5 > 0.2 > unaided[4_000:4_200].mean()
    assert np.delete(flags, slice(4_000, 4_300)).mean() < 0.015
    assert trained.fit.state.blend.novelty == (not policy_only)
    assert np.isnan(trained.fit.held_out[FAULT]).all()
    assert steps == sorted(steps)
    assert steps[-1] == 1


@pytest.mark.parametrize("length", [1, 20, 200])
def test_labels_on_nothing_raise_no_alarms_and_hide_no_fault(length):
    stretches = [slice(start, start + length) for start in (500, 1_400, 2_300)]
    trained = train(series_of(noise(3_000), stretches), options=SeriesOptions())
    later = noise(6_000, seed=1)
    later[5_000, 2] += 12
    flags = trained.flags(later)
    assert flags[5_000]
    assert flags.mean() < 0.01


def test_the_policy_alone_needs_no_labels():
    values = sines(1500)
    values[700:730, 0] += 15
    assert train(series_of(values), policy_only=True).flags(values)[700:730].mean() > 0.5


def test_tiny_series_and_odd_channels_train():
    values = sines(600, channels=6)
    values[:, 1], values[:, 2], values[:, 3] = np.nan, 7, values[:, 3] > 50
    values[:, 4] = 1e9 + 1e-3 * values[:, 4]
    values[300:302, 5] = 1e308, -1e308
    trained = train(
        series_of(values[:1], anomalies=[0], name="a point"),
        series_of(values, anomalies=[400], normal=[slice(0, 400)]),
        series_of(values[:20], name="brief"),
    )
    assert np.isfinite(trained.raw(values)).all()
    assert np.isfinite(trained.fit.usual).all()
    assert trained.fit.state.names == ["pump"]


@pytest.mark.parametrize(
    ("series", "complaint"),
    [
        ([series_of(sines(5), name=str(each)) for each in range(100)], "the longest has 5"),
        ([series_of(sines(200), anomalies=[slice(None)])], "clear of labeled anomalies"),
    ],
)
def test_a_history_with_nothing_to_learn_is_refused(series, complaint):
    with pytest.raises(ValueError, match=complaint):
        train(*series)
