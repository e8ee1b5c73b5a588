"""Scores with a checkpoint of format 1, which compares each channel with one fixed level.

Its limits belong to statistics that later formats no longer compute, so no conversion could keep
its scores. Nothing trains such a version any more.
"""

from collections.abc import Iterator
from typing import ClassVar

import msgspec
import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.runtime import Runtime
from models.series.findings import Findings
from models.series.newcomers import Loan
from models.series.scorer import NO_LOANS, Loans
from models.series.surprises import trailing
from models.series.windows import Runs, Window, windows
from models.table.scaling import Scaling, scale

_MEAN_WIDTHS, _EXTREME_WIDTHS = (8, 64, 256), (8, 64)
# Of the statistics: the level and the step size, each over 1, 8 and 64 points.
_WATCHED = [0, 1, 2, 4, 5, 6]


class _Units(msgspec.Struct):
    scaling: Scaling
    usual_step: list[float]


class _Baseline(msgspec.Struct):
    units: _Units
    low: list[float]
    high: list[float]
    centre: list[list[float]]
    below: list[list[float]]
    above: list[list[float]]


class _Inputs(msgspec.Struct):
    channels: list[int]
    encoder_context: int


class _Blend(msgspec.Struct):
    novelty: float
    agent: float = 0.0
    trees: float = 0.0


class Format1State(msgspec.Struct, tag="timeseries"):
    kind: ClassVar[str] = "timeseries"

    context_points: int
    warmup_points: int
    baselines: dict[str, _Baseline]
    pooled: _Baseline
    inputs: _Inputs | None
    blend: _Blend


class Format1Scorer:
    """It has the methods of `SeriesScorer`. A series that it never saw takes a pooled baseline."""

    def __init__(self, state: Format1State, graph: bytes) -> None:
        self._state, self._runtime, self.context = state, Runtime(graph), state.context_points
        self._numbers = {series: number for number, series in enumerate(state.baselines, 1)}
        every = [state.pooled, *state.baselines.values()]
        self._scalings = np.array([msgspec.structs.astuple(each.units.scaling) for each in every])
        self._usual_steps = np.array([each.units.usual_step for each in every], np.float32)
        self._envelopes = np.array(
            [(each.centre, each.below, each.above) for each in every], np.float32
        )
        self._bands = np.array([(each.units.scaling.centre, each.low, each.high) for each in every])

    def knows(self, series: str) -> bool:
        return series in self._numbers

    def borrows(self, series: str) -> bool:
        return False

    def score(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Floats:
        scores = np.empty(len(points))
        for window, departures, likeness in self._passes(runs, points):
            novelty = self._state.blend.novelty * departures.max(axis=1).astype(np.float64)
            scores[window.places] = np.hypot(novelty, likeness)
        scores[runs.depths(points) < self._state.warmup_points] = np.nan
        return scores

    def settle(self, runs: Runs, owners: Indices) -> list[Loan]:
        return []

    def turns(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Flags:
        return np.zeros(len(points), bool)

    def findings(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Findings:
        found = Findings.empty(len(points), runs.values.shape[1])
        for window, departures, likeness in self._passes(runs, points):
            sizes, own = np.nan_to_num(departures).clip(0), window.baselines
            found.size[window.places] = sizes * (self._state.blend.novelty or 1)
            found.bands[window.places] = self._bands[own[window.filled.nonzero()[1]]].swapaxes(1, 2)
            found.alike[window.places] = likeness > 0.5
        return found

    def _passes(
        self, runs: Runs, points: Indices
    ) -> Iterator[tuple[Window, Floats, Floats | float]]:
        """For the filled points: each channel's departure, and the likeness to the labels."""
        numbers = np.array([self._numbers.get(name, 0) for name in runs.timelines.names])
        for window in windows(runs, points, numbers[runs.timelines.owners(points)], self.context):
            own, filled = window.baselines, window.filled
            levels = scale(window.values, *self._scalings[own].swapaxes(0, 1))
            steps = np.abs(levels[1:] - levels[:-1]) - self._usual_steps[own]
            missing = np.isnan(window.values)
            steps[missing[1:] | missing[:-1]] = 0
            statistics = _statistics(levels, steps, len(filled))
            centre, below, above = self._envelopes[own].swapaxes(0, 1)
            offset = statistics.take(_WATCHED, axis=2) - centre
            departures = np.maximum(offset / above, offset / -below).max(axis=2)
            yield window, departures[filled], self._likeness(levels, statistics, filled)

    def _likeness(self, levels: Floats, statistics: Floats, filled: Flags) -> Floats | float:
        if not (inputs := self._state.inputs):
            return 0.0
        lead, (points, pieces, count, _) = inputs.encoder_context, statistics.shape
        table = np.zeros((pieces, lead + points, count, len(inputs.channels)), np.float32)
        table[:, :lead, 0] = (
            levels[-(lead + points) : -points].take(inputs.channels, axis=2).swapaxes(0, 1)
        )
        table[:, lead:] = statistics.take(inputs.channels, axis=3).swapaxes(0, 1)
        # The graph reads only the past, so pieces can follow each other.
        opinions = np.empty((pieces * (lead + points), 2))
        opinions[lead:] = self._runtime.run(table.reshape(len(opinions), -1))
        advantage, vote = opinions.reshape(pieces, -1, 2)[:, lead:].swapaxes(0, 1)[filled].T
        belief = 0.5 + np.arctan(2 * (advantage - 0.5)) / np.pi
        return self._state.blend.agent * belief + self._state.blend.trees * vote


def _statistics(levels: Floats, steps: Floats, points: int) -> Floats:
    """[points, pieces, 12, channels]"""
    found = []
    for signal in (levels, steps):
        clipped = signal.clip(-1, 1)
        found.append(signal[-points:])
        found += [
            trailing(clipped[1 - points - each :], each, np.add) / each for each in _MEAN_WIDTHS
        ]
    for extreme in (np.maximum, np.minimum):
        found += [trailing(levels[1 - points - each :], each, extreme) for each in _EXTREME_WIDTHS]
    return np.stack(found, axis=2)
