"""The contract by which every kind of detector scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from models.arrays import Flags, Floats
from models.checkpoint.manifest import Manifest
from models.checkpoint.reasons import Explanation
from models.errors import Notice
from models.series.downtime import NO_DOWNTIME, Downtime
from models.table.batch import Batch


@dataclass(slots=True)
class Scored:
    """One entry for each row of a batch, in its order."""

    scores: Floats
    """From 0 to 1; NaN where a row has too little context."""
    keys: dict[str, list[Any] | None]
    """What names each row in a reply, by the field's name."""
    explanations: list[Explanation | None] | None = None
    fresh: Flags | None = None
    """The rows that count as traffic, if not all do: those with a score that repeat no other."""
    notices: list[Notice] = field(default_factory=list)


class DriftLimits(NamedTuple):
    fewest_rows: int
    """It takes this many to tell."""
    outside_share: float
    """Up to this share of usual values may lie outside all that training saw."""


class Model(ABC):
    """A loaded checkpoint."""

    context_points: int | None = None
    """How many earlier rows a score can depend on."""
    drift_limits: ClassVar[DriftLimits]

    @abstractmethod
    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        self.manifest = manifest

    @abstractmethod
    def score(
        self, batch: Batch, *, explain: bool = False, downtime: Downtime = NO_DOWNTIME
    ) -> Scored:
        """With no context but the batch's own rows, less those in `downtime`."""

    @abstractmethod
    def probe(self, values: Floats) -> Floats:
        """Scores for bare values. A checkpoint keeps some, to check itself whenever it loads."""
