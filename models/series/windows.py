"""Cuts runs of points into windows of bounded size, many side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series.timeline import Timelines

# Pieces are judged together up to this many values, which then stay in the CPU's cache.
_VALUES_AT_ONCE = 65_536
_LONGEST_PIECE = 1_024


@dataclass(frozen=True, slots=True)
class Runs:
    """Timelines and their values, cut wherever no window may cross."""

    timelines: Timelines
    values: Floats
    """[points, channels] in the channels' own units; NaN where missing."""
    starts: Indices

    def depths(self, points: Indices) -> Indices:
        """How many points of its run come before each of these."""
        return points - self.starts[self.starts.searchsorted(points, side="right") - 1]


class Window(NamedTuple):
    """Pieces of equal length, each after its context."""

    times: Indices
    """[context + length, pieces]"""
    values: Floats
    """[context + length, pieces, channels]; NaN before a run's start."""
    baselines: Indices
    """Which one each piece is judged against."""
    filled: Flags
    """[length, pieces]: false in the padding that makes the lengths equal."""
    places: Indices
    """The filled points' places among the wanted ones."""


def windows(runs: Runs, points: Indices, baselines: Indices, context: int) -> Iterator[Window]:
    """Covers `points`, which rise. `baselines` has an entry for each."""
    depths, channels = runs.depths(points), runs.values.shape[1]
    for firsts, lengths in _pieces(points, depths, baselines):
        offsets = np.arange(-context, lengths.max())[:, None]
        most = max(1, _VALUES_AT_ONCE // (len(offsets) * channels))
        for start in range(0, len(firsts), most):
            first, length = firsts[start : start + most], lengths[start : start + most]
            rows = points[first] + offsets
            values = runs.values.take(rows, axis=0, mode="clip")
            if (depth := depths[first]).min() < context:
                values[offsets < -depth] = np.nan
            filled = offsets[context:] < length
            times = runs.timelines.times.take(rows, mode="clip")
            yield Window(
                times, values, baselines[first], filled, (first + offsets[context:])[filled]
            )


def _pieces(
    points: Indices, depths: Indices, baselines: Indices
) -> Iterator[tuple[Indices, Indices]]:
    """Cuts the points into consecutive ones of one run and baseline, and groups those by length.

    Yields each group's first places among the points, and its lengths.
    """
    if len(points) == 1:
        yield np.zeros(1, int), np.ones(1, int)
        return
    starts = depths == 0
    starts[1:] |= (points[1:] != points[:-1] + 1) | (baselines[1:] != baselines[:-1])
    starts[::_LONGEST_PIECE] = True
    firsts = np.flatnonzero(starts)
    lengths = np.diff(firsts, append=len(points))
    # Lengths within a factor of two share a group.
    groups = np.frexp(lengths - 1)[1]
    for group in np.unique(groups):
        yield firsts[groups == group], lengths[groups == group]
