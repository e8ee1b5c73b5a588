"""The contract by which every kind of detector trains."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from models.arrays import Flags, Floats, Indices
from models.checkpoint.manifest import Timing
from models.checkpoint.model import Model
from models.monitoring.profile import Profile
from models.options import TrainingOptions
from models.snapshot import Snapshot
from trainer.fit import Fit, Progress
from trainer.pipeline.dataset import Dataset

# An entry of the review queue, as the store keeps it.
type Candidate = dict[str, Any]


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

    @abstractmethod
    def usual_range(self, model: M, row: int) -> tuple[Floats, Floats]:
        """Of each feature, for this row of the dataset."""

    @abstractmethod
    def to_review(self, model: M, picks: Indices, scores: Floats) -> list[Candidate]:
        """`picks` are the fit's, and `scores` are calibrated and held out."""

    @abstractmethod
    def scores_of(self, other: M, wanted: Flags) -> Floats:
        """Another version's scores for some rows, read through its own schema."""
