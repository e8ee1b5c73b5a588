"""One data set and one seed, under each protocol. A trial returns its figures by name."""

import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve

from benchmarks.tabular import baselines
from benchmarks.tabular.datasets import KNOWN, OTHER, USUAL, Split, split
from models.arrays import ANOMALY, NORMAL, Floats
from models.tabular.options import DadsOptions
from models.tabular.scorer import TabularScorer, TabularState
from trainer.fit import Fit
from trainer.members import Weights, default_weights
from trainer.tabular import fit
from trainer.tabular.members import Centre, Nearest, Policy
from trainer.tabular.training import finish, train

Figures = dict[str, float]

_NO_SEARCH = DadsOptions(search=False)
_ROUNDS, _PAGE = 5, 20


def accuracy(data: Path, name: str, seed: int) -> Figures:
    """The default detector, its parts, and the baselines."""
    case = split(data, name, seed)
    started = time.process_time()
    trained = train(case.values, case.labels, DadsOptions(), seed)
    weights = default_weights(trained.members)
    default = finish(trained, weights)
    seconds = time.process_time() - started

    searchless = train(case.values, case.labels, _NO_SEARCH, seed)
    fits = {
        "default": default,
        **{name: finish(trained, kept) for name, kept in _ablations(weights).items()},
        "no search": finish(searchless, weights),
        "policy, no search": finish(searchless, {Policy.name: 1.0}),
    }
    scores = {method: _scores(fitted, case) for method, fitted in fits.items()} | {
        "isolation forest": baselines.isolation_forest(case, seed),
        "balanced forest": baselines.balanced_forest(case, seed),
        "bagged trees": baselines.bagged_trees(case, seed),
    }
    figures = {method: _auc_pr(case, each) for method, each in scores.items()}
    if (case.test_classes == OTHER).any():
        rows = case.test_classes != KNOWN
        for method in ("default", "policy", "bagged trees", "isolation forest"):
            figures[f"unseen, {method}"] = average_precision_score(
                case.test_classes[rows] == OTHER, scores[method][rows]
            )
    return figures | _verdicts(default, case) | {"seconds": seconds}


def contaminated(data: Path, name: str, seed: int) -> Figures:
    case = split(data, name, seed, contamination=0.1)
    return {"default": _auc_pr(case, _scores(fit(case.values, case.labels, seed=seed), case))}


def rare(data: Path, name: str, seed: int) -> Figures:
    case = split(data, name, seed, contamination=0.001, thin_test=True)
    default = fit(case.values, case.labels, seed=seed)
    searchless = fit(case.values, case.labels, seed=seed, options=_NO_SEARCH)
    return {
        "default": _auc_pr(case, _scores(default, case)),
        "no search": _auc_pr(case, _scores(searchless, case)),
        "bagged trees": _auc_pr(case, baselines.bagged_trees(case, seed)),
        **_verdicts(default, case),
    }


def review_loop(data: Path, name: str, seed: int) -> Figures:
    """True anomalies among 100 reviews, starting with no labels."""
    case = split(data, name, seed, contamination=0.01, labeled=False)
    labels, anomalous = case.labels.copy(), case.classes != USUAL
    for _ in range(_ROUNDS):
        page = fit(case.values, labels, seed=seed).review[:_PAGE]
        labels[page] = np.where(anomalous[page], ANOMALY, NORMAL)
    normality = IsolationForest(random_state=seed).fit(case.values).score_samples(case.values)
    return {
        "default": float(np.sum(labels == ANOMALY)),
        "isolation forest": float(anomalous[np.argsort(normality)[: _ROUNDS * _PAGE]].sum()),
    }


def _ablations(weights: Weights) -> dict[str, Weights]:
    """Each member alone, and the blend without it."""
    return {
        **{name: {name: 1.0} for name in weights},
        **{f"no {name}": {**weights, name: 0.0} for name in weights},
        "distances": {name: weights[name] for name in (Nearest.name, Centre.name)},
    }


def _scores(fitted: Fit[TabularState], case: Split) -> Floats:
    return TabularScorer(fitted.state, fitted.graph).raw(case.test_values)


def _auc_pr(case: Split, scores: Floats) -> float:
    return average_precision_score(case.test_classes != USUAL, scores)


def _verdicts(fitted: Fit[TabularState], case: Split) -> Figures:
    truth, scores = case.test_classes != USUAL, _scores(fitted, case)
    precision, recall, _ = precision_recall_curve(truth, scores)
    return {
        "F1": f1_score(truth, scores >= fitted.threshold),
        "best F1": np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)),
    }
