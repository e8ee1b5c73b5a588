"""What either detector hands back to be calibrated, judged and published."""

from collections.abc import Callable
from dataclasses import dataclass, field

from models.arrays import Floats, Indices
from models.monitoring.evaluation import LearningCurve

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def ignore_progress(done: float) -> None:
    """For callers that do not watch."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """For a stage that takes the whole work from `start` to `stop`."""
    return lambda done: progress(min(start + (stop - start) * done, stop))


@dataclass(frozen=True)
class Fit[State]:
    """A trained detector. Every score here is raw: higher is more anomalous, on any scale."""

    graph: bytes
    """The ONNX model."""
    state: State
    """Whatever else the scorer needs; it goes into the manifest as JSON."""
    held_out: Floats
    """Each training row's score as if it were fresh: labeled anomalies are scored out of fold.
    NaN where there is none."""
    usual: Floats
    """A sample of the scores that fresh usual records get."""
    threshold: float
    """Where the default verdict turns to "anomaly"."""
    review: Indices
    """The unlabeled rows most worth a look, best first."""
    curves: list[LearningCurve] = field(default_factory=list)
    """How each agent's training went."""
    reachable: float | None = None
    """A score that usual records do reach, if only rarely. See `Calibration.fit`."""
