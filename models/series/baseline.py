"""What is usual for one series, and how far a point departs from it."""

from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from models.arrays import Floats
from models.series.statistics import STATISTICS, WATCHED, trailing_statistics
from models.table.scaling import Scaling

WATCHED_ROWS = [STATISTICS.index(statistic) for statistic in WATCHED]


class Description(NamedTuple):
    levels: Floats
    """The scaled values, with their context: [CONTEXT + points, channels]."""
    statistics: Floats
    """[points, len(STATISTICS), channels]"""


class Units(msgspec.Struct, dict=True):
    """Turns the values of one series into signals that are 0 when usual, and 0 when missing."""

    scaling: Scaling
    usual_step: list[float]

    @cached_property
    def _usual_step(self) -> Floats:
        return np.array(self.usual_step, np.float32)

    def describe(self, window: Floats) -> Description:
        """For a window from `pieces`."""
        levels = self.scaling.apply(window)
        steps = step_sizes(window, levels, self._usual_step)
        return Description(levels, trailing_statistics(levels[1:], steps))


class Baseline(msgspec.Struct, dict=True):
    """Fixed at training, so a lasting fault never becomes the new normal."""

    units: Units
    low: list[float]
    high: list[float]
    """The usual range of each channel, in raw units."""
    centre: list[list[float]]
    below: list[list[float]]
    above: list[list[float]]
    """[len(WATCHED), channels]: each statistic's middle, and its spread to either side."""

    @cached_property
    def _envelope(self) -> Floats:
        return np.array([self.centre, self.below, self.above], np.float32)

    def departures(self, statistics: Floats) -> Floats:
        return departures(statistics[:, WATCHED_ROWS], *self._envelope)


def step_sizes(window: Floats, levels: Floats, usual_step: Floats) -> Floats:
    """How much further than usual the levels move from each point to the next."""
    steps = np.abs(levels[1:] - levels[:-1]) - usual_step
    missing = np.isnan(window)
    steps[missing[1:] | missing[:-1]] = 0
    return steps


def departures(watched: Floats, centre: Floats, below: Floats, above: Floats) -> Floats:
    """[points, ..., channels]: by how many spreads each channel's oddest statistic is off."""
    offset = watched - centre
    return np.maximum(offset / above, offset / -below).max(axis=1)
