from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from models.checkpoint.calibration import Calibration, false_alarm_rate_at, score_at
from models.monitoring.evaluation import evaluate
from trainer.pipeline.activation import Evidence, Incumbent, objection

USUAL, LABELED = 5_000, 40
LABELS = np.r_[np.zeros(USUAL), np.ones(LABELED)].astype(np.int8)
GROUPS = np.arange(len(LABELS))


def evidence(separation, spread=1.0):
    raw = np.random.default_rng(1).normal(separation * LABELS, spread)
    scores = Calibration.fit(raw[:USUAL]).scores(raw)
    return Evidence(raw, scores, GROUPS, evaluate(scores, LABELS, GROUPS, 0.5), 0.5)


@pytest.fixture
def training():
    dataset = SimpleNamespace(labels=LABELS, rows=pl.DataFrame({"change": LABELS * 10}))
    return SimpleNamespace(dataset=dataset)


def test_degenerate_candidates_are_held_back(training):
    assert "constant" in objection(training, evidence(0, spread=1e-9), None)
    assert "chance" in objection(training, evidence(0), None)
    assert objection(training, evidence(2), None) is None


@pytest.mark.parametrize(("clock", "basis"), [(10, "both had"), (0, "neither trained on")])
def test_only_a_clearly_worse_candidate_is_held_back(training, clock, basis):
    active = evidence(4)
    training.scores_of = lambda model, rows: active.scores[rows]
    incumbent = Incumbent(1, None, active.report, clock)
    assert basis in objection(training, evidence(1), incumbent)
    assert objection(training, evidence(3), incumbent) is None


def test_the_report_matches_what_the_scores_would_do():
    report = evidence(2.33).report
    assert report.recall.low < 0.5 < report.recall.high
    assert report.auc_roc.low < 0.95 < report.auc_roc.high
    assert report.alert_rate == pytest.approx(0.014, abs=0.002)
    assert [each.alert_rate for each in report.thresholds] == sorted(
        (each.alert_rate for each in report.thresholds), reverse=True
    )


def test_points_of_one_incident_count_once():
    candidate = evidence(3)
    assert evaluate(candidate.scores, LABELS, GROUPS // 20, 0.5).recall is None


def test_a_score_stands_for_a_false_alarm_rate():
    random = np.random.default_rng(0)
    scores = Calibration.fit(random.lognormal(size=50_000)).scores(random.lognormal(size=200_000))
    for rate in (0.1, 0.01, 0.002):
        assert (scores >= score_at(rate)).mean() == pytest.approx(rate, rel=0.2)
        assert false_alarm_rate_at(score_at(rate)) == pytest.approx(rate)
