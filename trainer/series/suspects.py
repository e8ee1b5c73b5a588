"""Finds the unlabeled stretches that look like faults, so that nothing learns them as usual."""

from collections import Counter

import numpy as np

from models.arrays import NORMAL, Flags
from trainer.series.baselines import BaselineFitter, Baselines, gaussian_limit, measure_novelty
from trainer.series.envelope import Caution
from trainer.series.events import Events
from trainer.series.history import History, if_enough

# The points that these baselines are fitted to may hold faults, so they use little of the tails.
_MAY_HOLD_FAULTS = Caution(ignored_tail=0.05, few_points=300)
_EARLY_POINTS = 200

# A stretch is odd above this share of the alert limit, and suspect if it is strong or lasts.
_ODD, _STRONG = 0.75, 1.125
_LASTING_POINTS = 24
_BRIDGE = 16

# What a channel does this often, or a series does for this share of its time, is a habit.
_HABIT_TIMES = 12
_HABIT_SHARE = 0.6

# A new level starts within this many points of an event, has at least this many points, and is
# this many times as long as the event.
_BORDER = 64
_NEW_LEVEL_POINTS = 400
_NEW_LEVEL_RATIO = 4


def find_usual(history: History, events: Events, fitter: BaselineFitter) -> Flags:
    """The points that are neither part of an event nor suspected of being one."""
    labeled_normal = history.labels == NORMAL
    candidates = if_enough(events.outside & (labeled_normal | ~history.alerted), events.outside)

    # The first baseline is the early history alone, which a lasting fault cannot outvote.
    usual = candidates & labeled_normal
    for series in history.series:
        eligible = history.points_of(series, candidates)
        usual[eligible[: max(_EARLY_POINTS, len(eligible) // 3)]] = True
    for _ in range(2):
        suspects = _suspects(history, events, fitter.fit(usual, _MAY_HOLD_FAULTS), candidates)
        usual = if_enough(candidates & (labeled_normal | ~suspects), candidates)
    return usual


def _suspects(history: History, events: Events, baselines: Baselines, candidates: Flags) -> Flags:
    size, channel = measure_novelty(history, baselines)
    size /= gaussian_limit(history.channels)
    odd = (size > _ODD) & candidates
    stretches = [
        stretch
        for stretch in history.stretches(odd, _BRIDGE)
        if size[stretch].max() > _STRONG or odd[stretch].sum() >= _LASTING_POINTS
    ]
    sources = [
        (history.locate(stretch.start)[0].series, channel[stretch][size[stretch].argmax()])
        for stretch in stretches
    ]
    times = Counter(sources)

    suspects = np.zeros(len(history), bool)
    for stretch, source in zip(stretches, sources, strict=True):
        habit = times[source] >= _HABIT_TIMES
        suspects[stretch] = not habit and not _is_new_level(history, events, stretch)
    for series in {series for series, _ in sources}:
        points = history.points_of(series, suspects)
        if len(points) > _HABIT_SHARE * len(history.points_of(series, candidates)):
            suspects[points] = False
    return suspects


def _is_new_level(history: History, events: Events, stretch: slice) -> bool:
    """Whether the stretch borders a labeled event and is far too long to be the rest of it.

    Whoever labeled the change saw the level beside it, and left that unlabeled.
    """
    length = stretch.stop - stretch.start
    beside = events.ids[history.widened(stretch, _BORDER)].max()
    if beside < 0 or length <= _NEW_LEVEL_POINTS:
        return False
    return length > _NEW_LEVEL_RATIO * int(events.sizes[beside])
