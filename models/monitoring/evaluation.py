"""A version's report: how good it is, from out-of-fold scores of its labeled anomalies."""

import math
from dataclasses import dataclass, field

import numpy as np

from models.arrays import ANOMALY, NORMAL, Floats, Indices, Labels
from models.checkpoint.calibration import false_alarm_rate_at

FEWEST_TO_TELL = 5
_Z_OF_90_PERCENT = 1.645
# AUC-PR also rests on an estimated share of hidden anomalies, which more labels do not pin down.
_MOST_CERTAIN_AUC_PR = 20
_STEPS = 200

_false_alarm_rates = np.vectorize(false_alarm_rate_at, otypes=[float])


@dataclass
class Estimate:
    """A figure with its 90% interval."""

    value: float
    low: float
    high: float


@dataclass
class OperatingPoint:
    threshold: float
    false_alarm_rate: float
    alert_rate: float
    recall: float | None


@dataclass
class LearningCurve:
    """How one agent's training went. Each entry is a mean over the steps since the last."""

    agent: str
    steps: list[int]
    returns: list[float]
    """The discounted return that a walker earned from a step on."""
    losses: dict[str, list[float]]


@dataclass
class Report:
    summary: str
    records: int
    labeled_anomalies: int
    labeled_normal: int
    unsupervised: bool
    threshold: float
    """The version's own choice, which `recall` and `alert_rate` refer to."""
    alert_rate: float
    auc_pr: Estimate | None
    """Out of fold, as are the next two. Null with too few labels to tell."""
    auc_roc: Estimate | None
    recall: Estimate | None
    thresholds: list[OperatingPoint]
    """From 0 to 1 in even steps."""
    learning_curves: list[LearningCurve] = field(default_factory=list)


def evaluate(scores: Floats, labels: Labels, groups: Indices, threshold: float) -> Report:
    """`scores` are calibrated and held out. Anomalies of one group are not independent."""
    known = ~np.isnan(scores)
    judged = known & (labels == ANOMALY)
    everyone, anomalies = np.sort(scores[known]), np.sort(scores[judged])
    independent = len(np.unique(groups[judged]))
    enough = independent >= FEWEST_TO_TELL
    auc_pr = auc_roc = recall = None
    if enough:
        estimate = _auc_pr(anomalies, everyone, judged.sum() / known.sum())
        auc_pr = _share(estimate, min(independent, _MOST_CERTAIN_AUC_PR))
        auc_roc = _share(1 - float(_false_alarm_rates(anomalies).mean()), independent)
        recall = _share(_share_from(anomalies, threshold), independent)
    labeled = int((labels == ANOMALY).sum())
    alert_rate = _share_from(everyone, threshold)
    return Report(
        summary=_summary(labeled, len(np.unique(groups[labels == ANOMALY])), alert_rate, recall),
        records=len(labels),
        labeled_anomalies=labeled,
        labeled_normal=int((labels == NORMAL).sum()),
        unsupervised=not labeled,
        threshold=threshold,
        alert_rate=alert_rate,
        auc_pr=auc_pr,
        auc_roc=auc_roc,
        recall=recall,
        thresholds=[
            OperatingPoint(
                step,
                false_alarm_rate_at(step),
                _share_from(everyone, step),
                _share_from(anomalies, step) if enough else None,
            )
            for step in (np.arange(_STEPS + 1) / _STEPS).tolist()
        ],
    )


def _share_from(ordered: Floats, threshold: float) -> float:
    return 1 - int(np.searchsorted(ordered, threshold)) / len(ordered)


def _auc_pr(anomalies: Floats, everyone: Floats, labeled_share: float) -> float:
    """Unlabeled records hide anomalies, so precision comes from calibrated false-alarm rates."""
    recalls = 1 - np.searchsorted(anomalies, anomalies) / len(anomalies)
    false_alarms = _false_alarm_rates(anomalies)
    # Alerts beyond the false ones are anomalies; recall scales them up to all that there are.
    middle = len(anomalies) // 2
    excess = _share_from(everyone, anomalies[middle]) - false_alarms[middle]
    lift = max(recalls[middle] - false_alarms[middle], 0.25)
    prevalence = min(max(excess / lift, labeled_share), 0.5)
    hits = prevalence * recalls
    return float(np.mean(hits / (hits + (1 - prevalence) * false_alarms)))


def _share(value: float, independent: int) -> Estimate:
    """The same labels chose the threshold, so the low end counts one more that was missed."""
    cautious = value * independent / (independent + 1)
    low, high = _wilson(cautious, independent)[0], _wilson(value, independent)[1]
    return Estimate(value, max(0, min(value, low)), min(1, max(value, high)))


def _wilson(share: float, count: int) -> tuple[float, float]:
    """It suits all three figures: each is a mean, over anomalies, of something from 0 to 1."""
    pull = _Z_OF_90_PERCENT**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return middle - reach, middle + reach


def _summary(labeled: int, independent: int, alert_rate: float, recall: Estimate | None) -> str:
    alerts = f"It flags about {alert_rate:.1%} of records like the uploaded ones"
    if not labeled:
        return f"Unsupervised: too few labels to tell how good it is. {alerts}."
    if recall is None:
        what = "events" if independent < labeled else "anomalies"
        return (
            f"Too few labels to tell how good it is, or to tell two models apart: that takes "
            f"{FEWEST_TO_TELL} labeled {what}, and it has {independent}. {alerts}."
        )
    return (
        f"{alerts}, and {recall.low:.0%} to {recall.high:.0%} of anomalies like the labeled ones."
    )
