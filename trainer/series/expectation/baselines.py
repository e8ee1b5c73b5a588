"""Fits what is expected of every series of a history."""

from typing import NamedTuple

import numpy as np

from models.series import robust
from models.series.expectation import LARGEST, Baselines, Expectation
from trainer.fit import Progress
from trainer.series.expectation.channel import fit_channel, spread_of
from trainer.series.expectation.habits import Marks, measure_habits
from trainer.series.expectation.layout import SeriesFit, lay_out
from trainer.series.expectation.relations import find_relations
from trainer.series.history import History

# A shorter series is treated as a newcomer, unless none is longer.
_FEWEST_POINTS = 32
_NOTHING = np.zeros(0)


class NewLevel(NamedTuple):
    """One that nobody labeled, and that is taken as usual because it lasted."""

    series: str
    channel: int
    time: int


class Fitted(NamedTuple):
    names: list[str]
    baselines: Baselines
    expectation: Expectation
    new_levels: list[NewLevel]


def fit_baselines(history: History, marks: Marks, progress: Progress) -> Fitted:
    timelines = history.runs.timelines
    counts = np.add.reduceat(marks.usual, timelines.bounds[:-1], dtype=int)
    owners = np.flatnonzero(counts >= min(_FEWEST_POINTS, counts.max()))
    every = []
    for owner in owners.tolist():
        points = slice(*timelines.bounds[owner : owner + 2])
        own = Marks(*(each[points] for each in marks))
        every.append(_fit_series(history, points, own, int(history.steps[owner])))
        progress(points.stop / len(history))
    names = [timelines.names[owner] for owner in owners]
    new_levels = [
        NewLevel(name, number, shift.time)
        for name, series in zip(names, every, strict=True)
        for number, channel in enumerate(series.channels)
        for shift in channel.level.shifts[:1]
        if not shift.labeled
    ]
    return Fitted(names, *lay_out(every, history.zone), new_levels)


def _fit_series(history: History, points: slice, marks: Marks, step: int) -> SeriesFit:
    times, usual = history.runs.timelines.times[points], marks.usual
    values = history.runs.values[points].astype(np.float64).clip(-LARGEST, LARGEST)
    channels = [
        fit_channel(times, each, usual, marks.normal, step, history.zone) for each in values.T
    ]
    signals = np.column_stack([each.signal for each in channels])
    errors, levels, spreads = (
        [getattr(each, name) for each in channels] for name in ("errors", "centre", "spread")
    )

    shifts = np.column_stack([each.level._replace(slope=0).at(times, 0) for each in channels])
    if relations := find_relations(signals - shifts, usual, np.array(spreads)):
        for channel in np.flatnonzero(relations.related):
            own = relations.errors[:, channel]
            known = usual & ~np.isnan(own)
            middle = robust.median(own[known])
            spreads.append(spread_of(own[known] - middle, signals[known, channel]))
            errors.append((own - middle) / spreads[-1])
            levels.append(relations.intercepts[channel] + middle)
        relations = relations._replace(errors=_NOTHING)
    habits = measure_habits(np.column_stack(errors), signals, marks)
    # A fleet's worth of these would not fit in memory.
    for each in channels:
        each.signal = each.errors = _NOTHING
    widened = np.array(spreads) * robust.caution(float(usual.sum()))
    return SeriesFit(step, int(times[-1]), channels, relations, np.array(levels), widened, habits)
