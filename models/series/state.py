"""Everything but the graph that a trained time-series detector consists of."""

from typing import ClassVar

import msgspec
import numpy as np

from models.arrays import Floats
from models.series.expectation import Baselines, Expectation
from models.series.surprises import Surprise, filled, trailing

# The raw score at which the default verdict turns.
THRESHOLD = 1.0
# A score depends on at most this many earlier points, unless a job asks for a deep encoder.
CONTEXT_POINTS = 128

_ENCODED = (Surprise.JUMP, Surprise.POINT)
_EXTREME_POINTS = 64
_SLOW_STATISTICS = 4
# Among alerts, the agent's belief says more than size does. This changes ranks, and no verdict.
_POWER_PAST_THE_LIMIT = 1 / 6


class Inputs(msgspec.Struct):
    """What the agent's graph reads: nothing but scale-free surprises, so one serves all series."""

    columns: list[int]
    """Those that moved in training. The others are left to novelty."""
    encoder_context: int

    @property
    def encoded(self) -> int:
        """How many of the leading inputs go to the encoder."""
        return len(_ENCODED) * len(self.columns)

    @property
    def width(self) -> int:
        return (len(Surprise) + _SLOW_STATISTICS) * len(self.columns) + 1

    def table(self, surprises: Floats, errors: Floats, sure_errors: Floats) -> Floats:
        """[encoder_context + points, pieces, width]. The leading rows are for the encoder alone.

        `surprises` is [len(Surprise), encoder_context + points, pieces, columns]. The errors, as
        they are and beyond doubt, are [CONTEXT_POINTS or more + points, pieces, columns]. All are
        in units of their limits.
        """
        lead, (_, rows, pieces, _) = self.encoder_context, surprises.shape
        errors, sure = (
            filled(each[-(rows - lead + CONTEXT_POINTS) :].take(self.columns, axis=2)).clip(-1, 1)
            for each in (errors, sure_errors)
        )
        latest = sure[-(rows - lead + _EXTREME_POINTS - 1) :]
        slow = (
            trailing(sure[1:], CONTEXT_POINTS, np.add) / CONTEXT_POINTS,
            trailing(np.abs(np.diff(errors, axis=0)), CONTEXT_POINTS, np.add) / CONTEXT_POINTS,
            trailing(latest, _EXTREME_POINTS, np.maximum),
            trailing(latest, _EXTREME_POINTS, np.minimum),
        )
        table = np.zeros((rows, pieces, self.width), np.float32)
        shape = rows, pieces, len(Surprise) + _SLOW_STATISTICS, len(self.columns)
        parts = table[..., :-1].reshape(shape, copy=False).transpose(2, 0, 1, 3)
        parts[: len(Surprise)] = surprises.take(self.columns, axis=3)
        parts[len(Surprise) :, lead:] = slow
        table[lead:, :, -1] = novelty(surprises[:, lead:])
        # Linear among usual points, and logarithmic among faults.
        return np.arcsinh(2 * table)


def novelty(surprises: Floats) -> Floats:
    """The greatest of each point's surprises, in any column."""
    return np.abs(surprises).max(axis=0).max(axis=-1)


def belief(advantage: Floats) -> Floats:
    """From 0 to 1: the rewards put Q(anomaly) - Q(normal) at -1 on usual points, 2 on anomalies."""
    return ((advantage.astype(np.float64) + 1) / 3).clip(0, 1)


class Blend(msgspec.Struct):
    """Weights under which either novelty or likeness to the labels can raise an alert alone."""

    novelty: float = 1.0
    agent: float = 0.0

    def score(self, novelty: Floats, belief: Floats | float) -> Floats:
        weighted = self.novelty * novelty.astype(np.float64)
        if self.agent:
            weighted = np.minimum(weighted, weighted**_POWER_PAST_THE_LIMIT)
        return np.hypot(weighted, self.agent * belief)


class SeriesState(msgspec.Struct, tag="timeseries/2"):
    kind: ClassVar[str] = "timeseries"

    names: list[str]
    """The series of `baselines`. The others were too short, or came later."""
    baselines: Baselines
    expectation: Expectation
    inputs: Inputs | None
    """None if there were no labels to learn from, so that novelty is all there is."""
    blend: Blend
