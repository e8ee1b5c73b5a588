"""Puts together what one channel of one series is expected to read at any time."""

from dataclasses import dataclass, field

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series import robust
from models.series.cycles import Clock
from models.series.expectation import rates
from trainer.series.expectation import signal as signals
from trainer.series.expectation.cycles import Cycle, find_cycles, find_swings
from trainer.series.expectation.level import Level, find_level

# A channel that never moved has no spread to go by: a move of this share of its level counts as 1.
_CONSTANT_SPREAD = 1e-3
# Variation below this share of a channel's size is rounding.
_ROUNDING = 1e-12


@dataclass
class Channel:
    signal: Floats
    """At every point of the series, as are `errors`."""
    errors: Floats
    is_counter: bool = False
    pivot: float = 0.0
    centre: float = 0.0
    spread: float = np.inf
    level: Level = field(default_factory=Level)
    cycles: list[Cycle] = field(default_factory=list)
    swings: list[Cycle] = field(default_factory=list)


def fit_channel(
    times: Indices, values: Floats, usual: Flags, normal: Flags, step: int, zone: str
) -> Channel:
    """From the `usual` points, among which some are labeled `normal`."""
    known = usual & ~np.isnan(values)
    if is_counter := signals.is_counter(values[known]):
        values = rates(values, np.maximum(np.diff(times, prepend=times[0]), 1) / step)
        known &= ~np.isnan(values)
    if pivot := signals.pivot(values[known]):
        values = np.arcsinh(values / pivot)
    channel = Channel(values, np.full(len(values), np.nan), is_counter, pivot)
    if not known.any():
        return channel

    own_times, signal = times[known], values[known]
    if np.ptp(signal) > 0:
        channel.level, channel.cycles = _level_and_cycles(
            own_times, signal, normal[known], step, zone
        )
    rest = values - channel.level.at(times, times[-1])
    rest -= sum(each.at(times, zone) for each in channel.cycles)
    middle = robust.median(rest[known])
    rest -= middle
    periods = [each.period for each in channel.cycles]
    channel.swings = find_swings(own_times, rest[known], periods, zone)
    widths = np.exp(sum((each.at(times, zone) for each in channel.swings), np.zeros(len(times))))
    channel.spread = spread_of((rest / widths)[known], signal)
    spreads = channel.spread * widths
    # The mean is what a long window of skewed errors comes to.
    offset = rest.clip(-3 * spreads, 3 * spreads)[known].mean()
    channel.centre, channel.errors = middle + offset, (rest - offset) / spreads
    return channel


def spread_of(errors: Floats, signal: Floats) -> float:
    """It is never so small that the signal's least move would be a surprise."""
    between_points = robust.root_mean_square(np.diff(errors, append=errors[-1])) / np.sqrt(2)
    # The median is 0 for a count that mostly is, and too wide for a reading with two values.
    spread = min(
        max(robust.deviation(errors), between_points),
        robust.root_mean_square(errors - errors.mean()),
    )
    spread, size = max(spread, robust.resolution(signal) / 2), abs(robust.median(signal))
    return float(spread if spread > _ROUNDING * size else _CONSTANT_SPREAD * (size or 1))


def _level_and_cycles(
    times: Indices, signal: Floats, normal: Flags, step: int, zone: str
) -> tuple[Level, list[Cycle]]:
    """Either can hide the other, so each is sought again once the other is known."""
    level = find_level(times, signal, normal)
    cycles = find_cycles(times, signal - level.at(times, times[-1]), step, zone)
    if cycles:
        rest = signal - sum(each.at(times, zone) for each in cycles)
        first, level = level, find_level(times, rest, normal)
        if level != first:
            cycles = find_cycles(times, signal - level.at(times, times[-1]), step, zone)
    for cycle in cycles:
        if cycle.period.clock is Clock.STEADY and cycle.period.length % step:
            # The period is known to a step over the history, so its phase drifts that much again.
            pace = robust.usual_size(np.diff(cycle.at(times, zone))) / (times[-1] - times[0])
            level = level._replace(doubt=level.doubt + 2 * float(pace))
    return level, cycles
