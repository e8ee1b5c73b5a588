"""A series that training never saw borrows the baseline of the known series that it is most like.

Its first points say which that is, and how to move and stretch it. A point is judged by the first
8, 16, 32, 64 or 128: the most of those that came before it.
"""

from collections.abc import Mapping
from itertools import batched

import msgspec
import numpy as np

from models.arrays import Floats, Indices
from models.series import robust
from models.series.expectation import LARGEST, Baselines, Expected
from models.series.state import CONTEXT_POINTS, SeriesState
from models.series.windows import Runs

FEWEST_POINTS, SETTLED_POINTS = 8, CONTEXT_POINTS
_STAGES = np.array([FEWEST_POINTS, 16, 32, 64, SETTLED_POINTS])
_MOST_CANDIDATES = 8
# A few points can suggest a swing by chance, so one must leave at most this share of the error.
_SWING_MARGIN = 0.6
# In spreads.
_GROSS = 6.0
_VALUES_AT_ONCE = 1_000_000
UNJUDGED = -1


class Loan(msgspec.Struct, array_like=True, gc=False):
    lender: int
    """A row of the version's baselines."""
    gain: list[float]
    """For each channel."""
    offset: list[float]
    scale: list[float]
    """For each column, in the lender's spreads."""


def assign(
    state: SeriesState, numbers: Indices, runs: Runs, points: Indices, settled: Mapping[str, Loan]
) -> tuple[Baselines, Indices]:
    """Baselines, and the row of each point's among them; UNJUDGED for a newcomer's first points.

    `numbers` has the row of each series of the timelines in `state`, or -1 for a newcomer.
    """
    timelines = runs.timelines
    owners = timelines.owners(points)
    if numbers.min() >= 0:
        return state.baselines, numbers[owners]
    stages = _STAGES.searchsorted(points - timelines.bounds[owners], side="right")
    is_settled = (numbers >= 0) | [name in settled for name in timelines.names]
    stages[is_settled[owners]] = len(_STAGES)
    cases, rows = np.unique(owners * (1 + len(_STAGES)) + stages, return_inverse=True)
    owners, stages = np.divmod(cases, 1 + len(_STAGES))

    new = numbers[owners] < 0
    loans = {
        case: settled[name]
        for case in np.flatnonzero(new).tolist()
        if (name := timelines.names[owners[case]]) in settled
    }
    new[list(loans)] = False
    for stage, length in enumerate(_STAGES.tolist(), 1):
        cases = np.flatnonzero(new & (stages == stage))
        loans.update(zip(cases.tolist(), borrow(state, runs, owners[cases], length), strict=True))
    lenders, borrowers = numbers[owners], list(loans)
    lenders[borrowers] = [each.lender for each in loans.values()]
    baselines = state.baselines.take(lenders)
    if loans:
        gain, offset, scale = (
            np.array([getattr(each, name) for each in loans.values()])
            for name in ("gain", "offset", "scale")
        )
        spread = baselines.spread[borrowers]
        baselines.gain[borrowers] = gain
        baselines.level[borrowers] += offset * np.where(np.isinf(spread), 0, spread)
        baselines.spread[borrowers] = spread * scale
    return baselines, np.where(stages[rows] > 0, rows, UNJUDGED)


def borrow(state: SeriesState, runs: Runs, owners: Indices, length: int) -> list[Loan]:
    """For each of these series of the timelines, from its first `length` points."""
    known = len(state.names)
    lenders = np.linspace(0, known - 1, min(known, _MOST_CANDIDATES)).astype(int)
    most = max(1, _VALUES_AT_ONCE // (length * len(lenders) * runs.values.shape[1]))
    loans = list[Loan]()
    for some in batched(owners.tolist(), most, strict=False):
        rows = runs.timelines.bounds.take(some).repeat(len(lenders)) + np.arange(length)[:, None]
        own = state.baselines.take(np.tile(lenders, len(some)))
        values = runs.values[rows].clip(-LARGEST, LARGEST)
        offset, scale = _fit(state, own, runs.timelines.times[rows], values)
        misfit = (np.log1p(np.abs(offset)) + 2 * np.abs(np.log(scale))).sum(axis=1)
        misfit += np.abs(np.log(own.gain)).sum(axis=1)
        best = misfit.reshape(len(some), -1).argmin(axis=1)
        chosen = best + len(lenders) * np.arange(len(some))
        cautious = scale[chosen] * robust.caution(length)
        parts = lenders[best], own.gain[chosen], offset[chosen], cautious
        loans += map(Loan, *(each.tolist() for each in parts), strict=True)
    return loans


def _fit(
    state: SeriesState, own: Baselines, times: Indices, values: Floats
) -> tuple[Floats, Floats]:
    """The offsets and scales. It sets `own.gain` where a multiple of the lender fits better."""
    channels = values.shape[2]

    def misfit() -> Floats:
        scale = _offset_and_scale(own, state.expectation.at(own, times, values))[1]
        return scale[:, :channels] * own.gain

    signals, centres, *_ = state.expectation.at(own, times, values)
    lent = np.where(np.isnan(signals), np.nan, centres[..., :channels])
    swing, lent_swing = (each - robust.mean(each) for each in (signals, lent))
    with np.errstate(all="ignore"):
        by_level = robust.mean(signals) / robust.mean(lent)
        by_swing = robust.mean(swing * lent_swing) / robust.mean(lent_swing**2)
    least, best = misfit(), own.gain
    for gain, margin in ((by_level, 1), (by_swing, _SWING_MARGIN)):
        possible = (gain > 0) & np.isfinite(gain) & (own.pivot == 0)
        own.gain = np.where(possible, gain, 1).clip(1e-9, 1e9)
        better = (left := misfit()) < margin * least
        least, best = np.where(better, left, least), np.where(better, own.gain, best)
    own.gain = best
    return _offset_and_scale(own, state.expectation.at(own, times, values))


def _offset_and_scale(own: Baselines, expected: Expected) -> tuple[Floats, Floats]:
    # The errors that come with `expected` are clipped, and a newcomer may be of any size.
    signals, centres, spreads, clipped, _ = expected
    errors, channels = clipped.astype(np.float64), signals.shape[2]
    errors[..., :channels] = (signals - centres[..., :channels]) / spreads[..., :channels]
    grain = np.zeros(errors.shape[1:])
    grain[:, :channels] = robust.resolution(signals) / 2 / own.spread[:, :channels]
    for stage in _STAGES[len(errors) >= _STAGES].tolist():
        early = errors[:stage]
        offset = np.nan_to_num(robust.median(early))
        # Its first points show how a series moves, and the lender how far such moves lead in time.
        moves = robust.usual_size(np.diff(early, axis=0)) / own.stride
        scale = np.fmax.reduce([robust.deviation(early - offset), moves, grain])
        # What one stage takes for a gross fault stays out of the next.
        later = errors[stage : 2 * stage]
        later[(scale > 0) & (np.abs(later - offset) > _GROSS * robust.caution(stage) * scale)] = (
            np.nan
        )
    return offset, np.where(scale > 0, scale, 1)
