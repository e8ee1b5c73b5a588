"""What a version's report says."""

from dataclasses import dataclass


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
