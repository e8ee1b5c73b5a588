"""Everything but the graph that a trained time-series detector consists of."""

import msgspec
import numpy as np

from models.arrays import Floats
from models.series.baseline import Baseline, Description
from models.series.statistics import STATISTICS

# The raw score at which the default verdict turns.
THRESHOLD = 1.0


class Inputs(msgspec.Struct):
    """What the graph reads."""

    channels: list[int]
    """The channels that moved in training. The others are left to novelty."""
    encoder_context: int

    @property
    def columns(self) -> int:
        return len(STATISTICS) * len(self.channels)

    def table(self, description: Description) -> Floats:
        """[encoder_context + points, ..., columns], the levels in the first columns.

        The leading rows are for the encoder, and hold nothing but levels.
        """
        levels, statistics = description
        lead, points = self.encoder_context, len(statistics)
        shape = lead + points, *levels.shape[1:-1]
        table = np.zeros((*shape, len(STATISTICS), len(self.channels)), np.float32)
        table[:lead, ..., 0, :] = levels[-(lead + points) : -points].take(self.channels, axis=-1)
        table[lead:] = np.moveaxis(statistics.take(self.channels, axis=-1), 1, -2)
        return table.reshape(*shape, -1)


class Blend(msgspec.Struct):
    """Weights under which either novelty or likeness to the labels can raise an alert alone."""

    novelty: float
    agent: float = 0.0
    trees: float = 0.0

    def score(self, novelty: Floats, opinions: Floats | None) -> Floats:
        """`opinions` is the graph's output: the agent's advantage and the trees' vote."""
        strangeness = self.novelty * novelty.astype(np.float64)
        if opinions is None:
            return strangeness
        advantage, vote = opinions.astype(np.float64).T
        # The rewards put Q(anomaly) - Q(normal) at -1 on usual points and at 2 on anomalies.
        belief = 0.5 + np.arctan(2 * (advantage - 0.5)) / np.pi
        return np.hypot(strangeness, self.agent * belief + self.trees * vote)


class SeriesState(msgspec.Struct, tag="timeseries"):
    context_points: int
    """A score depends on at most this many earlier points."""
    warmup_points: int
    """A score needs this many earlier points."""
    baselines: dict[str, Baseline]
    pooled: Baseline
    """For series that were not seen in training, or only briefly."""
    inputs: Inputs | None
    """None if there were no labels to learn from, so that novelty is all there is."""
    blend: Blend
