"""Everything about a trained detector but its graph."""

import msgspec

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

    def step_of(self, series: str) -> int:
        return self.own_steps.get(series, self.step)


class Landmarks(msgspec.Struct):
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
    calibration: Calibration
    thresholds: Thresholds
    landmarks: Landmarks
    probe: Probe
