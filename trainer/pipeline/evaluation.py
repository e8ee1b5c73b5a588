"""Estimate how good a version is, from out-of-fold scores of its labeled anomalies."""

import numpy as np
from scipy.stats import binomtest

from models.arrays import ANOMALY, NORMAL, Floats, Indices, Labels
from models.calibration import false_alarm_rate_at
from models.report import Estimate, OperatingPoint, Report

FEWEST_TO_TELL = 5
_CONFIDENCE = 0.9
_RESAMPLES = 300
_MOST_RESAMPLED = 2_000
_STEPS = 200

_false_alarm_rates = np.vectorize(false_alarm_rate_at, otypes=[float])


def evaluate(scores: Floats, labels: Labels, groups: Indices, threshold: float) -> Report:
    """`scores` are calibrated and held out. Anomalies of one group are not independent."""
    known = ~np.isnan(scores)
    judged = known & (labels == ANOMALY)
    everyone, anomalies = np.sort(scores[known]), np.sort(scores[judged])
    independent = len(np.unique(groups[judged]))
    enough = independent >= FEWEST_TO_TELL
    auc_pr = auc_roc = recall = None
    if enough:
        resamples = _resamples(scores[judged], groups[judged])
        labeled_share = judged.sum() / known.sum()
        auc_pr = _estimate([_auc_pr(each, everyone, labeled_share) for each in resamples])
        auc_roc = _estimate([1 - _false_alarm_rates(each).mean() for each in resamples])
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


def _resamples(scores: Floats, groups: Indices) -> list[Floats]:
    """The scores themselves, then bootstrap draws of whole groups."""
    random = np.random.default_rng(0)
    kept = random.permutation(len(scores))[:_MOST_RESAMPLED]
    members = [scores[kept][groups[kept] == group] for group in np.unique(groups[kept])]
    draws = random.integers(len(members), size=(_RESAMPLES, len(members)))
    return [scores, *(np.concatenate([members[index] for index in draw]) for draw in draws)]


def _auc_pr(anomalies: Floats, everyone: Floats, labeled_share: float) -> float:
    """Unlabeled records hide anomalies, so precision comes from calibrated false-alarm rates."""
    anomalies = np.sort(anomalies)
    recalls = 1 - np.searchsorted(anomalies, anomalies) / len(anomalies)
    false_alarms = _false_alarm_rates(anomalies)
    # Alerts beyond the false ones are anomalies; recall scales them up to all that there are.
    middle = len(anomalies) // 2
    excess = _share_from(everyone, anomalies[middle]) - false_alarms[middle]
    lift = max(recalls[middle] - false_alarms[middle], 0.25)
    prevalence = min(max(excess / lift, labeled_share), 0.5)
    hits = prevalence * recalls
    return float(np.mean(hits / (hits + (1 - prevalence) * false_alarms)))


def _estimate(resampled: list[float]) -> Estimate:
    value = float(resampled[0])
    low, high = np.quantile(resampled[1:], [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2]).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _share(value: float, independent: int) -> Estimate:
    low, high = binomtest(round(value * independent), independent).proportion_ci(
        _CONFIDENCE, "wilson"
    )
    return Estimate(value, min(float(low), value), max(float(high), value))


def _summary(labeled: int, independent: int, alert_rate: float, recall: Estimate | None) -> str:
    alerts = f"It flags about {alert_rate:.1%} of records like the uploaded ones"
    if not labeled:
        return f"Unsupervised: too few labels to tell how good it is. {alerts}."
    if recall is None:
        what = "incidents" if independent < labeled else "anomalies"
        return (
            f"Too few labels to tell how good it is, or to tell two models apart: that takes "
            f"{FEWEST_TO_TELL} labeled {what}, and it has {independent}. {alerts}."
        )
    return (
        f"{alerts}, and {recall.low:.0%} to {recall.high:.0%} of anomalies like the labeled ones."
    )
