"""Everything about a trained detector but its graph."""

import msgspec
import numpy as np

from models.arrays import Indices
from models.checkpoint.calibration import Calibration
from models.checkpoint.threshold import Thresholds
from models.monitoring.profile import Profile
from models.series.state import SeriesState
from models.table.features import Features
from models.table.schema import Column
from models.tabular.scorer import TabularState

# Raise this when a manifest changes shape, and go on reading the earlier ones.
FORMAT = 1


class Timing(msgspec.Struct):
    step: int
    """The usual time between points, in microseconds."""
    context_points: int
    warmup_points: int
    own_steps: dict[str, int]
    """Of the series that have another pace."""

    def steps_of(self, names: list[str]) -> Indices:
        return np.array([self.own_steps.get(series, self.step) for series in names], np.int64)


class ReasonBasis(msgspec.Struct):
    """The usual range of each feature, and where labeled anomalies lie from it."""

    low: list[float]
    high: list[float]
    anomalies: list[list[float]]


class Probe(msgspec.Struct):
    """Values and the scores that the trainer gave them, to be matched on every load."""

    values: list[list[float]]
    scores: list[float]


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    graph_sha256: str
    columns: list[Column]
    features: Features
    profiles: list[Profile]
    detector: TabularState | SeriesState
    timing: Timing | None
    """Of a series detector."""
    calibration: Calibration
    thresholds: Thresholds
    reason_basis: ReasonBasis = msgspec.field(name="landmarks")
    probe: Probe

    @property
    def kind(self) -> str:
        return str(self.detector.__struct_config__.tag)
