"""Figures from verdicts."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from benchmarks.series.detectors import Verdicts
from benchmarks.series.protocols import Case
from models.arrays import Flags, Indices

Outcome = tuple[Case, Verdicts]
Figures = dict[str, float]

# In points: the calm before an alert, and how far from an event's ends one may open.
_PAUSE, _EARLY, _LATE = 20, 2, 10


def alert_figures(outcomes: Sequence[Outcome]) -> Figures:
    """An event is caught if an alert opens near it, and any other alert is false."""
    return _mean([_alert_seed(*outcome) for outcome in outcomes])


def flagged_shares(outcomes: Sequence[Outcome]) -> Figures:
    return _mean(
        [
            {
                "Faulty points flagged": flagged[case.anomalous].mean(),
                "False alarms": flagged[case.judged & ~case.anomalous].mean(),
            }
            for case, (_, flagged) in outcomes
        ]
    )


def nasa_figures(outcomes: Sequence[Outcome]) -> Figures:
    """Pooled over the judged points of all channels."""
    truth = np.concatenate([case.anomalous[case.judged] for case, _ in outcomes])
    flagged = np.concatenate([verdicts.flagged[case.judged] for case, verdicts in outcomes])
    adjusted = np.concatenate([_adjusted(case, found.flagged) for case, found in outcomes])
    precision, recall, f1 = _precision_recall_f1(truth, flagged)
    adjusted_f1 = _precision_recall_f1(truth, adjusted)[2]
    return {"Precision": precision, "Recall": recall, "F1": f1, "Point-adjusted F1": adjusted_f1}


def skab_figures(outcomes: Sequence[Outcome]) -> Figures:
    return _mean([_skab_seed(*outcome) for outcome in outcomes])


def all_anomalous(case: Case) -> Verdicts:
    return Verdicts(np.ones(len(case.points)), np.ones(len(case.points), bool))


def _mean(seeds: Sequence[Figures]) -> Figures:
    return {name: float(np.mean([seed[name] for seed in seeds])) for name in seeds[0]}


def _alert_seed(case: Case, verdicts: Verdicts) -> Figures:
    # Each series is moved away from the one before, so that no stretch spans two.
    places = np.arange(len(case.points)) + 2 * _PAUSE * case.points["series"].rle_id().to_numpy()

    def stretches(flags: Flags) -> tuple[Indices, Indices]:
        own = places[flags & case.judged]
        apart = np.diff(own) > _PAUSE
        return np.append(own[:1], own[1:][apart]), np.append(own[:-1][apart], own[-1:])

    (alerts, _), (firsts, lasts) = stretches(verdicts.flagged), stretches(case.anomalous)
    near = (alerts[:, None] >= firsts - _EARLY) & (alerts[:, None] <= lasts + _LATE)
    caught, false = int(near.any(axis=0).sum()), int((~near.any(axis=1)).sum())
    f1 = 2 * caught / (len(firsts) + caught + false)
    return {"Alert F1": f1, "Events": len(firsts), "Caught": caught, "False alerts": false}


def _skab_seed(case: Case, verdicts: Verdicts) -> Figures:
    def auc_pr(rows: Flags) -> float:
        return average_precision_score(case.anomalous[rows], verdicts.scores[rows])

    assert case.unlabeled_type is not None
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
