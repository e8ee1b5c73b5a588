import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.tabular.datasets import USUAL, split
from models.arrays import ANOMALY, NORMAL, UNLABELED
from models.tabular.options import DadsOptions
from tests.trainer.tabular.tables import KNOWN_KIND, Detector, records, table
from trainer.tabular import fit

BRIEF = DadsOptions(steps=60, trees=12)


def auc_pr(detector):
    fresh = np.vstack([records(50, 7, KNOWN_KIND), records(1000, 8)])
    return average_precision_score(np.arange(len(fresh)) < 50, detector.raw(fresh))


def test_a_seed_repeats_a_run_and_progress_rises_to_one():
    small, progress = table(usual=300, hidden=10), []
    first = fit(*small, seed=1, options=BRIEF, progress=progress.append)
    again, other = (fit(*small, seed=seed, options=BRIEF) for seed in (1, 2))
    assert first.graph == again.graph != other.graph
    assert first.threshold == again.threshold
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_every_agent_has_learning_curves(detector):
    assert [curve.agent for curve in detector.fit.curves] == [f"SAC {n}" for n in range(1, 7)]
    assert len({tuple(curve.returns) for curve in detector.fit.curves}) == 6
    for curve in detector.fit.curves:
        assert curve.steps == list(range(10, 301, 10))
        assert np.isfinite([curve.returns, curve.losses["critic"], curve.losses["actor"]]).all()
        assert curve.returns[-1] > curve.returns[0]


def test_few_or_no_labels_give_a_useful_model(detector, unsupervised):
    assert auc_pr(detector) > 0.98
    assert auc_pr(unsupervised) > 0.9
    assert np.isfinite([*detector.fit.held_out, *unsupervised.fit.held_out]).all()


def test_the_policy_alone_gives_a_useful_model():
    assert auc_pr(Detector(*table(usual=1000, hidden=30), policy_only=True)) > 0.95


def test_one_label_gives_a_useful_model_and_no_held_out_score():
    detector = Detector(*table(usual=1000, hidden=30, labeled=1), options=BRIEF)
    assert auc_pr(detector) > 0.9
    assert np.flatnonzero(np.isnan(detector.fit.held_out)).tolist() == [0]


@pytest.mark.parametrize("anomalies", [0, 40])
def test_every_row_labeled(anomalies):
    values, labels = table(usual=1000, hidden=0, labeled=anomalies)
    labels[labels == UNLABELED] = NORMAL
    detector = Detector(values, labels, options=BRIEF)
    assert auc_pr(detector) > (0.95 if anomalies else 0.7)
    assert len(detector.fit.review) == 0


def test_meaningless_labels_look_meaningless_out_of_fold():
    labels = np.where(np.arange(1000) < 60, ANOMALY, UNLABELED).astype(np.int8)
    held_out = fit(records(1000, 1), labels, options=BRIEF).held_out
    assert roc_auc_score(labels, held_out) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("rows", "columns", "anomalies"), [(20, 1, 0), (20, 3, 18), (100, 2000, 3)]
)
def test_extreme_shapes(rows, columns, anomalies):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns))
    values[:anomalies] += 3
    values[rng.random(values.shape) < 0.1] = np.nan
    labels = np.where(np.arange(rows) < anomalies, ANOMALY, UNLABELED).astype(np.int8)
    detector = Detector(values, labels, options=BRIEF)
    assert np.isfinite([*detector.fit.held_out, *detector.fit.usual]).all()
    assert detector.flagged(np.full((1, columns), 100.0)).all()
    if anomalies < rows / 2:
        assert detector.flagged(rng.normal(size=(200, columns))).mean() < 0.2


def test_false_alarms_labeled_normal_teach_the_next_model():
    harmless = KNOWN_KIND * 0.7 + np.array([0, 0, 0, 3, 0, 0, 0, 0])
    values, labels = table(usual=2000, hidden=40)
    values[-40:] = records(40, 9, harmless, spread=0.4)
    before = Detector(values, labels)
    labels = np.where(np.arange(len(labels)) >= len(labels) - 10, NORMAL, labels).astype(np.int8)
    after = Detector(values, labels)

    similar = records(100, 10, harmless, spread=0.4)
    assert after.scores(similar).mean() < before.scores(similar).mean() - 0.05
    assert after.flagged(similar).mean() < 0.2
    assert after.flagged(values[labels == ANOMALY]).all()
    assert (labels[after.fit.review] == UNLABELED).all()


def test_review_leads_with_hidden_anomalies(detector):
    review = detector.fit.review
    assert len(set(review)) == len(review) == 500
    assert np.mean((review[:40] >= 12) & (review[:40] < 132)) > 0.85


def test_copies_do_not_crowd_a_review_page():
    values, labels = table(usual=3000, hidden=20)
    values[12:32] = records(1, 3, 1.3 * KNOWN_KIND)
    page = fit(values, labels, options=BRIEF).review[:20]
    assert 1 <= np.sum(page < 32) <= 2


def test_annthyroid(shared_data):
    def auc_pr_of(seed):
        case = split(shared_data, "annthyroid", seed)
        scores = Detector(case.values, case.labels, seed=seed).raw(case.test_values)
        return average_precision_score(case.test_classes != USUAL, scores)

    assert np.mean([auc_pr_of(seed) for seed in range(3)]) >= 0.78
