"""Raw scores for points of any number of series, many side by side in each pass."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.runtime import Runtime
from models.series.baseline import WATCHED_ROWS, Description, departures, step_sizes
from models.series.state import SeriesState
from models.series.statistics import (
    CONTEXT,
    WATCHED_CONTEXT,
    piece_length,
    trailing_statistics,
    watched_statistics,
)
from models.table.scaling import scale

# Windows are described together up to this many values, which then stay in the CPU's cache.
_VALUES_AT_ONCE = 65_536


class Wanted(NamedTuple):
    """The points to score, in rising order."""

    points: Indices
    """Rows of the values."""
    depths: Indices
    """How many points of its run come before each."""
    baselines: Indices
    """From `SeriesScorer.baselines_of`."""


class _Pass(NamedTuple):
    """Pieces of equal length, side by side."""

    window: Floats
    """[context + length, pieces, channels]; NaN before a run's start."""
    baselines: Indices
    filled: Flags
    """[length, pieces]: false in the padding that makes the lengths equal."""
    places: Indices
    """The filled points' places among the wanted ones."""


class SeriesScorer:
    def __init__(self, state: SeriesState, graph: bytes) -> None:
        self._state, self._runtime = state, Runtime(graph)
        self._context = CONTEXT if state.inputs else WATCHED_CONTEXT
        self._numbers = {series: number for number, series in enumerate(state.baselines, 1)}
        every = [state.pooled, *state.baselines.values()]
        scalings = [(each.units.scaling.centre, each.units.scaling.spread) for each in every]
        self._scalings = np.array(scalings).swapaxes(0, 1)
        self._usual_steps = np.array([each.units.usual_step for each in every], np.float32)
        envelopes = [(each.centre, each.below, each.above) for each in every]
        self._envelopes = np.moveaxis(np.array(envelopes, np.float32), 0, 2)

    def knows(self, series: str) -> bool:
        """Whether the series has a baseline of its own."""
        return series in self._numbers

    def baselines_of(self, names: list[str]) -> Indices:
        return np.array([self._numbers.get(series, 0) for series in names], int)

    def usual_range(self, series: str) -> tuple[Floats, Floats]:
        """Where 99% of each channel's usual values lie, in raw units."""
        baseline = self._state.baselines.get(series, self._state.pooled)
        return np.array(baseline.low), np.array(baseline.high)

    def raw(self, values: Floats, series: str, first: int = 0) -> Floats:
        """`score` for one run of one series, from its point `first` on."""
        return self.score(values, self._run(series, first, len(values)))

    def blame(self, values: Floats, series: str, first: int = 0) -> Floats:
        """`departures` for the same."""
        return self.departures(values, self._run(series, first, len(values)))

    def _run(self, series: str, first: int, stop: int) -> Wanted:
        points = np.arange(first, stop)
        return Wanted(points, points, self.baselines_of([series]).repeat(len(points)))

    def score(self, values: Floats, wanted: Wanted) -> Floats:
        """For [points, channels] in raw units. NaN at a depth under `warmup_points`."""
        scores = np.empty(len(wanted.points))
        for each in self._passes(values, wanted):
            blame, description = self._describe(each)
            opinions = self._opinions(description)[each.filled] if description else None
            scores[each.places] = self._state.blend.score(blame.max(axis=1), opinions)
        scores[wanted.depths < self._state.warmup_points] = np.nan
        return scores

    def departures(self, values: Floats, wanted: Wanted) -> Floats:
        """[points, channels]: how far each channel departs from its baseline, in spreads."""
        blame = np.empty((len(wanted.points), values.shape[1]))
        for each in self._passes(values, wanted):
            blame[each.places] = self._describe(each)[0]
        return blame

    def _describe(self, pieces: _Pass) -> tuple[Floats, Description | None]:
        """The filled points' departures; and all statistics, if a graph reads them."""
        levels = scale(pieces.window, *self._scalings.take(pieces.baselines, axis=1))
        steps = step_sizes(pieces.window, levels, self._usual_steps[pieces.baselines])
        description = None
        if self._state.inputs:
            description = Description(levels, trailing_statistics(levels[1:], steps))
            watched = description.statistics.take(WATCHED_ROWS, axis=1)
        else:
            watched = watched_statistics(levels[1:], steps)
        envelope = self._envelopes.take(pieces.baselines, axis=2)
        return departures(watched, *envelope)[pieces.filled], description

    def _opinions(self, description: Description) -> Floats:
        """[length, pieces, 2]. The graph reads only the past, so pieces can follow each other."""
        assert self._state.inputs
        table = self._state.inputs.table(description).swapaxes(0, 1)
        pieces, rows, columns = table.shape
        opinions = np.empty((pieces * rows, 2), np.float32)
        lead = self._state.inputs.encoder_context
        opinions[lead:] = self._runtime.run(table.reshape(-1, columns))
        return opinions.reshape(pieces, rows, 2)[:, lead:].swapaxes(0, 1)

    def _passes(self, values: Floats, wanted: Wanted) -> Iterator[_Pass]:
        context, channels = self._context, values.shape[1]
        for firsts, lengths in _pieces(wanted, piece_length(channels)):
            offsets = np.arange(-context, lengths.max())[:, None]
            most = max(1, _VALUES_AT_ONCE // (len(offsets) * channels))
            for start in range(0, len(firsts), most):
                first, length = firsts[start : start + most], lengths[start : start + most]
                window = values.take(wanted.points[first] + offsets, axis=0, mode="clip")
                if (depths := wanted.depths[first]).min() < context:
                    window[offsets < -depths] = np.nan
                filled = offsets[context:] < length
                places = (first + offsets[context:])[filled]
                yield _Pass(window, wanted.baselines[first], filled, places)


def _pieces(wanted: Wanted, longest: int) -> Iterator[tuple[Indices, Indices]]:
    """Cuts the wanted points into consecutive ones of one run, and groups those by length.

    Yields each group's first places among the wanted points, and its lengths.
    """
    points, depths, _ = wanted
    if len(points) == 1:
        yield np.zeros(1, int), np.ones(1, int)
        return
    starts = (np.diff(points, prepend=-2) != 1) | (depths == 0)
    starts[::longest] = True
    firsts = np.flatnonzero(starts)
    lengths = np.diff(firsts, append=len(points))
    # Lengths within a factor of two share a group.
    groups = np.frexp(lengths - 1)[1]
    for group in np.unique(groups):
        yield firsts[groups == group], lengths[groups == group]
