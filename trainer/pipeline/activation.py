"""Whether a new version should replace the active one."""

from dataclasses import dataclass

import numpy as np

from models.arrays import ANOMALY, Flags, Floats, Indices
from models.checkpoint.model import Model
from models.monitoring.evaluation import FEWEST_TO_TELL, Report
from trainer.pipeline.training import Training

# An anomaly in the top 1% is found; lower down it earns part of the credit.
_FOUND = 0.5
_CLEAR_MARGIN = 0.2
_FEWEST_TO_CALL_RANDOM = 10


@dataclass(frozen=True)
class Incumbent:
    number: int
    model: Model
    report: Report
    clock: int
    """The detector's, when the version took its snapshot."""


@dataclass(frozen=True)
class Evidence:
    """A candidate's held-out scores for the rows of its dataset."""

    raw: Floats
    scores: Floats
    groups: Indices
    report: Report
    threshold: float


def objection(training: Training, candidate: Evidence, incumbent: Incumbent | None) -> str | None:
    """Why the candidate should not be activated, if there is a reason."""
    raw = candidate.raw[~np.isnan(candidate.raw)]
    if np.ptp(raw) <= 1e-5 * np.abs(raw).max(initial=1):
        return "Its scores are nearly constant."
    judged = (training.dataset.labels == ANOMALY) & ~np.isnan(candidate.scores)
    auc = candidate.report.auc_roc
    count = len(np.unique(candidate.groups[judged]))
    # Most points of a labeled range may look usual, so one flagged point catches an event.
    caught = len(np.unique(candidate.groups[judged & (candidate.scores >= candidate.threshold)]))
    # By chance, an AUC-ROC over this many anomalies has the standard error sqrt(1 / 12 count).
    if (
        auc
        and count >= max(_FEWEST_TO_CALL_RANDOM, 2 * caught)
        and auc.value < min(0.68, 0.5 + 4 / np.sqrt(12 * count))
    ):
        return (
            f"It ranks held-out labeled anomalies no better than chance (AUC-ROC {auc.value:.2f}). "
            "Check the labels."
        )
    return _comparison(training, candidate, judged, incumbent) if incumbent else None


def _comparison(
    training: Training, candidate: Evidence, judged: Flags, incumbent: Incumbent
) -> str | None:
    credit = _credit(candidate.scores)
    newer = training.dataset.rows["change"].to_numpy() > incumbent.clock
    worse = f"It is clearly worse than version {incumbent.number}"
    if _enough(candidate.groups[fresh := judged & newer]):
        gain = credit[fresh] - _credit(training.scores_of(incumbent.model, fresh))
        if _clearly_positive(gain, candidate.groups[fresh]):
            return None
        if _clearly_positive(-gain, candidate.groups[fresh]):
            return f"{worse} on {fresh.sum():,} labeled anomalies that neither trained on."
    if incumbent.report.recall and _enough(candidate.groups[shared := judged & ~newer]):
        curve = [
            each.recall or 0 for each in incumbent.report.thresholds if each.threshold <= _FOUND
        ]
        if _clearly_positive(np.mean(curve) - credit[shared], candidate.groups[shared]):
            return f"{worse} on the {shared.sum():,} labeled anomalies that both had, out of fold."
    return None


def _credit(scores: Floats) -> Floats:
    return np.minimum(np.nan_to_num(scores) / _FOUND, 1)


def _enough(groups: Indices) -> bool:
    return len(np.unique(groups)) >= FEWEST_TO_TELL


def _clearly_positive(differences: Floats, groups: Indices) -> bool:
    _, members = np.unique(groups, return_inverse=True)
    means = np.bincount(members, differences) / np.bincount(members)
    error = means.std(ddof=1) / np.sqrt(len(means))
    return bool(means.mean() > max(_CLEAR_MARGIN, 2.5 * error))
