"""What each channel was expected to read: at that time, and given the other channels.

A *signal* is a channel as it is judged: a counter's rate, on a log scale if its noise grows with
it. A *column* is one view of a signal. Every channel has one against time, and those that follow
from the others have a second one, against that relation.
"""

from typing import NamedTuple, Self

import msgspec
import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series.cycles import Cycles, cycles_at
from models.series.relations import terms

# Values are clipped to this size, so that their differences and squares cannot overflow.
LARGEST = 1e100
_FARTHEST = 1e6


class Baselines(msgspec.Struct):
    """What is usual, for any number of series: each array has the series as its first axis.

    It is fixed at training, so a lasting fault never becomes the new normal.
    """

    step: Indices
    end: Indices
    """The time from one point to the next, and that of the last point in training."""

    # [series, channels]
    gain: Floats
    """Values are divided by it. It is 1 unless the baseline is another series'."""
    is_counter: Flags
    pivot: Floats
    """The scale is logarithmic above it. 0 for a linear scale."""
    slope: Floats
    doubt: Floats
    """The trend, and how far off it may be, for each microsecond after `end`."""

    # [series, slots, channels]
    shift_times: Indices
    shift_sizes: Floats
    """Before each of these times, the level was higher by so much."""
    cycles: Cycles
    swings: Cycles
    """Of the level, and of the logarithm of the spread."""

    centre: Floats
    reach: Floats
    """[series, channels]: they standardise the signals that a relation reads."""
    weights: Floats
    """[series, terms, related channels]"""
    given: Floats
    """[series, channels, related channels]: how many of a relation's spreads each explains."""

    # [series, columns]
    level: Floats
    spread: Floats
    """Infinite for a relation that this series lacks."""
    jitter: Floats
    stride: Floats
    """In spreads: the usual size of a jump from the recent level, and of a move between points."""

    band: Floats
    """[series, 2, columns]: 99% of the usual errors lie between these, in spreads."""
    limits: Floats
    """[series, 2, surprises, columns]: the size that raises an alert, below 0 and above."""

    def take(self, rows: Indices) -> Self:
        return type(self)(*(each.take(rows, axis=0) for each in msgspec.structs.astuple(self)))


class Expected(NamedTuple):
    """Each broadcasts to [points, pieces, columns], but `signals` has only the channels."""

    signals: Floats
    centres: Floats
    spreads: Floats
    errors: Floats
    """In spreads, as float32. NaN where a value is missing."""
    doubts: Floats | None
    """How much of each error a trend's uncertainty can account for."""


class Expectation(msgspec.Struct):
    """What all of a detector's baselines share."""

    zone: str
    profiles: Floats
    related: list[int]
    """The channels that have a second column, in any series."""
    curved: bool

    def channel_of(self, channels: int) -> Indices:
        """For each column."""
        return np.array([*range(channels), *self.related])

    def at(self, own: Baselines, times: Indices, values: Floats) -> Expected:
        """For [points, pieces, channels], with a baseline for each piece."""
        signals, channels = signals_of(own, times, values), values.shape[2]
        shifts: Floats | float = 0.0
        for slot in range(own.shift_sizes.shape[1]):
            before = times[..., None] < own.shift_times[:, slot]
            shifts = shifts + own.shift_sizes[:, slot] * before
        cycles = cycles_at(own.cycles, self.profiles, times, self.zone)
        swings = cycles_at(own.swings, self.profiles, times, self.zone)
        centres = own.level[:, :channels] + shifts + cycles
        spreads = own.spread[:, :channels] * np.exp(swings)
        doubts = None
        if own.doubt.any():
            ahead = (times - own.end)[..., None]
            centres = centres + own.slope * ahead
            doubts = own.doubt * np.maximum(ahead, 0) / spreads
        errors = (signals - centres) / spreads
        if self.related:
            given = self._given_the_others(own, signals - shifts) + own.level[:, channels:]
            if np.ndim(shifts):
                given += np.take(shifts, self.related, axis=2)
            centres, spreads = _beside(centres, given), _beside(spreads, own.spread[:, channels:])
            errors = _beside(
                errors, (signals[..., self.related] - given) / own.spread[:, channels:]
            )
            doubts = None if doubts is None else _beside(doubts, np.zeros(len(self.related)))
        errors = errors.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
        return Expected(signals, centres, spreads, errors, doubts)

    def _given_the_others(self, own: Baselines, signals: Floats) -> Floats:
        """NaN where a channel that the relation needs is missing."""
        standard = ((signals - own.centre) / own.reach).clip(-_FARTHEST, _FARTHEST).swapaxes(0, 1)
        missing = np.isnan(standard)
        standard[missing] = 0
        expected = terms(standard, curved=self.curved) @ own.weights
        if missing.any():
            expected[missing @ np.square(own.given) > 1] = np.nan
        return expected.swapaxes(0, 1)


def signals_of(own: Baselines, times: Indices, values: Floats) -> Floats:
    signals = values.astype(np.float64).clip(-LARGEST, LARGEST) / own.gain
    if own.is_counter.any():
        signals = np.where(own.is_counter, rates(signals, _steps(own, times)), signals)
    if own.pivot.any():
        signals = np.where(own.pivot > 0, np.arcsinh(signals / _or_one(own.pivot)), signals)
    return signals


def values_of(own: Baselines, times: Indices, values: Floats, signals: Floats) -> Floats:
    """What each point would have read, had it had these signals."""
    if own.pivot.any():
        signals = np.where(own.pivot > 0, np.sinh(signals.clip(-300, 300)) * own.pivot, signals)
    signals = signals * own.gain
    counted = np.roll(values, 1, axis=0) + signals * _steps(own, times)
    return np.where(own.is_counter, counted, signals)


def rates(totals: Floats, steps: Floats) -> Floats:
    """The rise for each step. It is unknown at a reset, where a total falls by over half."""
    rises = np.full_like(totals, np.nan)
    rises[1:] = np.where(totals[1:] < totals[:-1] / 2, np.nan, totals[1:] - totals[:-1])
    return rises / steps


def _steps(own: Baselines, times: Indices) -> Floats:
    """How many usual steps have passed since the point before."""
    return (np.maximum(np.diff(times, axis=0, prepend=times[:1]), 1) / own.step)[..., None]


def _or_one(divisors: Floats) -> Floats:
    return divisors + (divisors == 0)


def _beside(left: Floats, right: Floats) -> Floats:
    shape = np.broadcast_shapes(left.shape[:-1], right.shape[:-1])
    joined = np.empty((*shape, left.shape[-1] + right.shape[-1]))
    joined[..., : left.shape[-1]], joined[..., left.shape[-1] :] = left, right
    return joined
