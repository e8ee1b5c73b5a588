"""Lays the fits of single series side by side, as the scorer reads them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series.cycles import CYCLE, NO_CYCLE, Cycles
from models.series.expectation import Baselines, Expectation
from models.series.relations import sources
from trainer.series.expectation.channel import Channel
from trainer.series.expectation.cycles import Cycle
from trainer.series.expectation.habits import Habits
from trainer.series.expectation.level import Shift
from trainer.series.expectation.limits import set_limits
from trainer.series.expectation.relations import Relations


class SeriesFit(NamedTuple):
    step: int
    end: int
    channels: list[Channel]
    relations: Relations | None
    level: Floats
    spread: Floats
    """For each column that this series has."""
    habits: Habits

    @property
    def related(self) -> Flags:
        return self.relations.related if self.relations else np.zeros(len(self.channels), bool)


def lay_out(every: list[SeriesFit], zone: str) -> tuple[Baselines, Expectation]:
    count, channels = len(every), len(every[0].channels)
    has_relation = np.array([each.related for each in every])
    related = np.flatnonzero(has_relation.any(axis=0))
    has = np.column_stack([np.ones((count, channels), bool), has_relation[:, related]])

    habits = [each.habits.among(columns) for each, columns in zip(every, has, strict=True)]
    level, spread = np.zeros(has.shape), np.full(has.shape, np.inf)
    level[has] = np.concatenate([each.level for each in every])
    spread[has] = np.concatenate([each.spread for each in every])

    curved = any(each.relations and len(each.relations.weights) > channels for each in every)
    terms = len(sources(channels, curved=curved)) if len(related) else 0
    centre, reach = np.zeros((count, channels)), np.ones((count, channels))
    weights = np.zeros((count, terms, len(related)))
    given = np.zeros((count, channels, len(related)))
    for row, series in enumerate(every):
        if own := series.relations:
            centre[row], reach[row] = own.centre, own.reach
            weights[row, : len(own.weights)] = own.weights[:, related]
            given[row] = own.given[:, related] / spread[row, channels:]

    def each_channel[Part](read: Callable[[Channel], Part]) -> list[list[Part]]:
        return [[read(channel) for channel in series.channels] for series in every]

    is_logged = np.array(each_channel(lambda each: each.pivot > 0))
    is_logged = np.column_stack([is_logged, is_logged[:, related]]) & np.isfinite(spread)
    profiles: list[Floats] = [np.zeros(1, np.float32)]
    shift_times, shift_sizes = _shift_table(each_channel(lambda each: each.level.shifts))
    baselines = Baselines(
        step=np.array([each.step for each in every]),
        end=np.array([each.end for each in every]),
        gain=np.ones((count, channels)),
        is_counter=np.array(each_channel(lambda each: each.is_counter)),
        pivot=np.array(each_channel(lambda each: each.pivot)),
        slope=np.array(each_channel(lambda each: each.level.slope)),
        doubt=np.array(each_channel(lambda each: each.level.doubt)),
        shift_times=shift_times,
        shift_sizes=shift_sizes,
        cycles=_cycle_table(each_channel(lambda each: each.cycles), profiles),
        swings=_cycle_table(each_channel(lambda each: each.swings), profiles),
        centre=centre,
        reach=reach,
        weights=weights,
        given=given,
        level=level,
        spread=spread,
        jitter=np.array([each.jitter for each in habits]),
        stride=np.array([each.stride for each in habits]),
        band=np.array([each.band for each in habits]),
        limits=set_limits(habits, np.isfinite(spread), np.where(is_logged, spread, 0)),
    )
    return baselines, Expectation(zone, np.concatenate(profiles), related.tolist(), curved)


def _slots(lists: Sequence[Sequence[Sequence[object]]]) -> tuple[int, int, int]:
    return len(lists), max(len(own) for series in lists for own in series), len(lists[0])


def _shift_table(shifts: Sequence[Sequence[Sequence[Shift]]]) -> tuple[Indices, Floats]:
    times, sizes = np.zeros(_slots(shifts), np.int64), np.zeros(_slots(shifts))
    for row, series in enumerate(shifts):
        for channel, own in enumerate(series):
            for slot, shift in enumerate(own):
                times[row, slot, channel], sizes[row, slot, channel], _ = shift
    return times, sizes


def _cycle_table(cycles: Sequence[Sequence[Sequence[Cycle]]], profiles: list[Floats]) -> Cycles:
    """Their profiles are added to `profiles`."""
    table, start = np.full(_slots(cycles), NO_CYCLE, CYCLE), sum(map(len, profiles))
    for row, series in enumerate(cycles):
        for channel, own in enumerate(series):
            for slot, ((clock, length, bins), anchor, profile) in enumerate(own):
                table[row, slot, channel] = clock, anchor, length / bins, bins, start
                profiles.append(profile)
                start += bins
    return table
