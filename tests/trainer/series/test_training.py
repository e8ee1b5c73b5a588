"""Whole jobs, on awkward histories."""

import numpy as np
import pytest

from tests.trainer.series.sensors import run_of, sines, train, with_dips

DIP = slice(900, 1100)


@pytest.fixture(scope="module")
def dipping():
    return run_of(with_dips(sines(2000), [DIP]), anomalies=[slice(905, 1100, 17)])


def test_a_seed_repeats_a_run(dipping):
    first, again, other = (train(dipping, seed=seed).fit for seed in (1, 1, 2))
    assert (first.graph, first.state) == (again.graph, again.state)
    assert first.graph != other.graph


def test_every_agent_and_the_encoder_have_learning_curves(dipping):
    *agents, encoder = train(dipping).fit.curves
    assert [curve.agent for curve in agents[:2]] == ["DQN", "DQN without fold 1"]
    assert len(agents) == 4
    for curve in agents:
        assert curve.steps == list(range(5, 151, 5))
        assert curve.returns[-1] > curve.returns[0]
        assert curve.losses["td"][-1] < curve.losses["td"][0]
    assert (encoder.steps, encoder.returns) == ([1, 2, 3, 4, 5], [])
    assert min(encoder.losses["contrastive"]) > 0
    assert train(run_of(dipping.values)).fit.curves == []


def test_the_policy_alone_finds_the_rest_of_a_lone_event(dipping):
    steps = []
    trained = train(dipping, policy_only=True, progress=steps.append)
    flags = trained.flags(dipping.values)
    assert flags[DIP].mean() > 0.9
    assert np.delete(flags, DIP).mean() < 0.02
    assert trained.fit.state.blend.novelty == trained.fit.state.blend.trees == 0
    assert np.isnan(trained.fit.held_out[dipping.labels == 1]).all()
    assert steps == sorted(steps)
    assert steps[-1] == 1


def test_the_policy_alone_needs_no_labels():
    values = sines(1500)
    values[700:730, 0] += 15
    assert train(run_of(values), policy_only=True).flags(values)[700:730].mean() > 0.9


def test_tiny_runs_and_odd_channels_train():
    values = sines(600, channels=6)
    values[:, 1], values[:, 2], values[:, 3] = np.nan, 7, values[:, 3] > 50
    values[:, 4] = 1e9 + 1e-3 * values[:, 4]
    values[300:302, 5] = 1e308, -1e308
    runs = [
        run_of(values[:1], anomalies=[0]),
        run_of(values, anomalies=[400], normal=[slice(0, 400)]),
        run_of(values[:20], series="brief"),
    ]
    trained = train(*runs)
    scored = np.concatenate([np.arange(len(run.values)) >= 7 for run in runs])
    assert np.isfinite(trained.fit.held_out).tolist() == scored.tolist()
    assert np.isfinite(trained.fit.usual).all()
    assert not trained.scorer.knows("brief")


@pytest.mark.parametrize(
    ("runs", "complaint"),
    [
        ([], "at least 48 points"),
        ([run_of(sines(30))], "there are 23"),
        ([run_of(sines(5))] * 100, "there are 0"),
        ([run_of(sines(200), anomalies=[slice(None)])], "clear of labeled anomalies"),
        ([run_of(np.ones((200, 2)))], "all are constant"),
    ],
)
def test_a_history_with_nothing_to_learn_is_refused(runs, complaint):
    with pytest.raises(ValueError, match=complaint):
        train(*runs)
