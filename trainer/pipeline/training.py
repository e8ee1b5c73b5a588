"""The contract by which every kind of detector trains."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.manifest import Timing
from models.checkpoint.model import Model
from models.checkpoint.threshold import Thresholds
from models.history.snapshot import Snapshot
from models.monitoring.profile import Profile
from models.options import TrainingOptions
from trainer.fit import Fit, Progress
from trainer.pipeline.dataset import Dataset

# An entry of the review queue, as the store keeps it.
type Find = dict[str, Any]


class Fitted(NamedTuple):
    fit: Fit
    groups: Indices
    """For each row of the dataset. Labeled anomalies of one group are not independent."""
    profiles: list[Profile]
    timing: Timing | None = None


class Training[M: Model](ABC):
    """One kind's part in a job. It holds the dataset that it trains on."""

    dataset: Dataset

    @abstractmethod
    def __init__(self, snapshot: Snapshot) -> None: ...

    @abstractmethod
    def fit(self, options: TrainingOptions, progress: Progress) -> Fitted: ...

    def thresholds(self, auto: float, scores: Floats) -> Thresholds:
        """`scores` are calibrated and held out."""
        return Thresholds.fit(auto, scores[~np.isnan(scores)])

    @abstractmethod
    def to_review(self, model: M, picks: Indices, scores: Floats) -> list[Find]:
        """`picks` are the fit's, and `scores` are calibrated and held out."""

    @abstractmethod
    def scores_of(self, other: M, wanted: Flags) -> Floats:
        """Another version's scores for some rows, read through its own schema."""
