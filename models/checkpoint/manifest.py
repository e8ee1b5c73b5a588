"""Everything about a trained detector but its graph."""

import msgspec
import numpy as np

from models.arrays import Indices
from models.checkpoint.calibration import Calibration
from models.checkpoint.threshold import Thresholds
from models.monitoring.profile import Profile
from models.series.format1 import Format1State
from models.series.incidents import QUIET_STEPS
from models.series.silence import Presences
from models.series.state import SeriesState
from models.series.timeline import LONG_GAP_STEPS
from models.table.features import Features
from models.table.schema import Column
from models.table.times import DAY
from models.tabular.scorer import TabularState

# Raise this when a manifest changes shape, and go on reading the earlier ones.
FORMAT = 2


class Timing(msgspec.Struct):
    step: int
    """The usual time between points, in microseconds."""
    own_steps: dict[str, int]
    """Of the series that have another pace."""
    own_pauses: dict[str, int] = {}
    """Of those that often pause for more than LONG_GAP_STEPS."""
    presences: Presences | None = None
    """Format 1 has none, and so knows no silence."""

    def steps_of(self, names: list[str]) -> Indices:
        return np.array([self.own_steps.get(series, self.step) for series in names], np.int64)

    def pauses_of(self, names: list[str]) -> Indices:
        """A longer time without a point starts a new run."""
        pauses: Indices = LONG_GAP_STEPS * self.steps_of(names)
        if self.own_pauses:
            return pauses.clip([self.own_pauses.get(series, 0) for series in names])
        return pauses

    def quiet_of(self, names: list[str]) -> Indices:
        """A longer time without a flagged point ends an incident."""
        quiet = QUIET_STEPS * self.steps_of(names)
        return np.maximum(quiet, self.pauses_of(names)) if self.own_pauses else quiet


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
    detector: TabularState | SeriesState | Format1State
    timing: Timing | None
    """Of a series detector."""
    calibration: Calibration
    thresholds: Thresholds
    reason_basis: ReasonBasis = msgspec.field(name="landmarks")
    probe: Probe

    def __post_init__(self) -> None:
        if self.timing and not self.thresholds.weekly_incidents:
            # Format 1 did not count incidents, so each flagged point stands for one.
            points = 7 * DAY / self.timing.step
            self.thresholds.weekly_incidents = [
                points * each for each in self.thresholds.alert_rates
            ]

    @property
    def kind(self) -> str:
        return self.detector.kind
