"""Raw scores for points of any number of series, many side by side in each pass."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.runtime import Runtime
from models.series import newcomers
from models.series.expectation import Baselines, Expected
from models.series.findings import Findings
from models.series.incidents import QUIET_STEPS
from models.series.newcomers import UNJUDGED, Loan
from models.series.state import CONTEXT_POINTS, SeriesState, belief, novelty
from models.series.surprises import (
    CONTEXT,
    Surprise,
    against_limits,
    beyond_doubt,
    surprises,
    trailing,
)
from models.series.windows import Runs, Window, windows

type Loans = Mapping[str, Loan]
NO_LOANS: Loans = MappingProxyType({})
# A jump is a turn only after this many points without one.
_CALM_POINTS = 32


class Pass(NamedTuple):
    window: Window
    own: Baselines
    """One for each piece."""
    expected: Expected
    surprises: Floats
    """[len(Surprise), lead + length, pieces, columns], in units of their limits."""

    @property
    def novelty(self) -> Floats:
        """Of the filled points."""
        return novelty(self.surprises[:, -len(self.window.filled) :])[self.window.filled]


class SeriesScorer:
    """`points` rise. `loans` are those of the newcomers whose first points `runs` lacks."""

    def __init__(self, state: SeriesState, graph: bytes | None) -> None:
        self._state, self._runtime = state, Runtime(graph) if graph and state.inputs else None
        # The agent's slow statistics read a counter's rate, which takes one more point.
        agent_reads = (
            max(CONTEXT_POINTS + 1, CONTEXT + state.inputs.encoder_context) if state.inputs else 0
        )
        self.context = max(CONTEXT_POINTS, agent_reads)
        """How many earlier points it reads."""
        self._numbers = {series: number for number, series in enumerate(state.names)}

    def knows(self, series: str) -> bool:
        """Whether the series has a baseline of its own."""
        return series in self._numbers

    def borrows(self, series: str) -> bool:
        """Whether the series is judged by a loan."""
        return series not in self._numbers

    def score(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Floats:
        """NaN for the first points of a newcomer."""
        scores = np.full(len(points), np.nan)
        for each in self.passes(runs, points, loans):
            scores[each.window.places] = self._state.blend.score(each.novelty, self.belief(each))
        return scores

    def settle(self, runs: Runs, owners: Indices) -> list[Loan]:
        """The lasting loans of these newcomers, whose first SETTLED_POINTS the timelines hold."""
        return newcomers.borrow(self._state, runs, owners, newcomers.SETTLED_POINTS)

    def turns(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Flags:
        """Where a fault that has lasted changes sharply, and not back toward what is expected."""
        turns = np.zeros(len(points), bool)
        for window, _, _, found in self.passes(runs, points, loans, lead=_CALM_POINTS):
            jumps, errors = found[Surprise.JUMP], found[Surprise.POINT]
            sharp = np.abs(jumps).max(axis=-1) >= 1
            calm = ~trailing(sharp[:-1], _CALM_POINTS, np.logical_or)
            lasted = novelty(found[:, _CALM_POINTS - QUIET_STEPS : -QUIET_STEPS]) >= 1
            away = (np.abs(jumps) >= 1) & (jumps * errors > 0) & (np.abs(errors) >= 1)
            turns[window.places] = (calm & lasted & away[_CALM_POINTS:].any(axis=-1))[window.filled]
        return turns

    def findings(self, runs: Runs, points: Indices, loans: Loans = NO_LOANS) -> Findings:
        found = Findings.empty(len(points), runs.values.shape[1])
        for each in self.passes(runs, points, loans):
            window, own, expected, scaled = each
            found.add(window, self._state.expectation, own, expected, scaled)
            found.alike[window.places] = self.belief(each) > 0.5
        return found

    def passes(
        self, runs: Runs, points: Indices, loans: Loans = NO_LOANS, lead: int = 0
    ) -> Iterator[Pass]:
        """Each has the surprises of at least `lead` points before its own."""
        if not len(points):
            return
        state, context = self._state, CONTEXT + lead
        if state.inputs and not lead:
            lead, context = state.inputs.encoder_context, self.context
        numbers = np.array([self._numbers.get(name, -1) for name in runs.timelines.names])
        baselines, rows = newcomers.assign(state, numbers, runs, points, loans)
        judged = np.flatnonzero(rows != UNJUDGED) if rows.min() == UNJUDGED else None
        if judged is not None:
            points, rows = points[judged], rows[judged]
        for window in windows(runs, points, rows, context):
            own, first = self.baselines_at(baselines, window.baselines), context - lead - CONTEXT
            signals, _, _, errors, doubts = expected = state.expectation.at(
                own, window.times, window.values
            )
            found = surprises(errors[first:], signals[first:], own.jitter, own.stride, doubts)
            if judged is not None:
                window = window._replace(places=judged[window.places])
            yield Pass(window, own, expected, against_limits(found, own.limits))

    def baselines_at(self, baselines: Baselines, rows: Indices) -> Baselines:
        """One for each piece of a window."""
        return baselines.take(rows)

    def table(self, of: Pass) -> Floats:
        """The agent's inputs."""
        assert self._state.inputs
        errors, unit = of.expected.errors, of.own.limits[:, :, Surprise.POINT].min(axis=1)
        sure = beyond_doubt(errors, of.expected.doubts)
        return self._state.inputs.table(of.surprises, errors / unit, sure / unit)

    def belief(self, of: Pass) -> Floats | float:
        """The agent's, for the filled points."""
        if not self._runtime:
            return 0.0
        filled = of.window.filled
        return belief(self._runtime.run(self.table(of)).reshape(filled.shape)[filled])
