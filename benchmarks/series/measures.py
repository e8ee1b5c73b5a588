"""Figures from verdicts."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from benchmarks.series.detectors import Verdicts
from benchmarks.series.protocols import Case
from models.arrays import Flags

Outcome = tuple[Case, Verdicts]
Figures = dict[str, float]


def nasa_figures(outcomes: Sequence[Outcome]) -> Figures:
    """Pooled over the judged points of all channels."""
    truth = np.concatenate([case.anomalous[case.judged] for case, _ in outcomes])
    flagged = np.concatenate([verdicts.flagged[case.judged] for case, verdicts in outcomes])
    adjusted = np.concatenate([_adjusted(case, found.flagged) for case, found in outcomes])
    precision, recall, f1 = _precision_recall_f1(truth, flagged)
    adjusted_f1 = _precision_recall_f1(truth, adjusted)[2]
    return {"Precision": precision, "Recall": recall, "F1": f1, "Point-adjusted F1": adjusted_f1}


def skab_figures(outcomes: Sequence[Outcome]) -> Figures:
    """The mean over seeds."""
    seeds = [_skab_seed(*outcome) for outcome in outcomes]
    return {name: float(np.mean([seed[name] for seed in seeds])) for name in seeds[0]}


def all_anomalous(case: Case) -> Verdicts:
    return Verdicts(np.ones(len(case.points)), np.ones(len(case.points), bool))


def at_random(case: Case) -> Verdicts:
    """Flags as many points as are anomalous, which no real detector is told."""
    scores = np.random.default_rng([case.seed, len(case.points)]).random(len(case.points))
    return Verdicts(scores, scores > 1 - case.anomalous[case.judged].mean())


def _skab_seed(case: Case, verdicts: Verdicts) -> Figures:
    def auc_pr(rows: Flags) -> float:
        return average_precision_score(case.anomalous[rows], verdicts.scores[rows])

    truth, flagged = case.anomalous[case.judged], verdicts.flagged[case.judged]
    return {
        "F1": _precision_recall_f1(truth, flagged)[2],
        "False alarms": float(flagged[~truth].mean()),
        "AUC-PR": auc_pr(case.judged),
        "AUC-PR, types never labeled": auc_pr(case.judged & case.unlabeled_type),
    }


def _adjusted(case: Case, flagged: Flags) -> Flags:
    """The judged verdicts, where one hit on a judged point counts for its whole range."""
    ranges = np.cumsum(np.diff(case.anomalous, prepend=False))
    hit = np.isin(ranges, ranges[flagged & case.anomalous & case.judged])
    return (flagged | hit)[case.judged]


def _precision_recall_f1(truth: Flags, flagged: Flags) -> tuple[float, float, float]:
    return precision_recall_fscore_support(truth, flagged, average="binary", zero_division=0)[:3]
