"""Finds the unlabeled stretches that look like faults, so that nothing learns them as usual."""

from collections import Counter

import numpy as np

from models.arrays import NORMAL, Flags
from trainer.series.baselines import BaselineFitter, Baselines
from trainer.series.envelope import Trust
from trainer.series.history import History, if_enough
from trainer.series.incidents import Incidents
from trainer.series.novelty import gaussian_limit, measure_novelty

# The points that these baselines are fitted to may hold faults, so they use little of the tails.
_WARY = Trust(tail=0.05, doubt=300)
_EARLY_POINTS = 200

# A stretch is odd above this share of the alert limit, and suspect if it is strong or lasts.
_ODD, _STRONG = 0.75, 1.125
_LASTING_POINTS = 24
_BRIDGE = 16

# What a channel does this often, or a series does for this share of its time, is a habit.
_HABIT_TIMES = 12
_HABIT_SHARE = 0.6

# A new level starts this near a labeled incident, lasts this long, and outlasts it this often.
_BORDER = 64
_NEW_LEVEL_POINTS = 400
_NEW_LEVEL_RATIO = 4


def find_usual(history: History, incidents: Incidents, fitter: BaselineFitter) -> Flags:
    """The points that are neither part of an incident nor suspected of being one."""
    confirmed = history.labels == NORMAL
    candidates = if_enough(incidents.outside & (confirmed | ~history.alerted), incidents.outside)

    # The first baseline is the early history alone, which a lasting fault cannot outvote.
    usual = candidates & confirmed
    for points in history.series.values():
        eligible = points[candidates[points]]
        usual[eligible[: max(_EARLY_POINTS, len(eligible) // 3)]] = True
    for _ in range(2):
        suspects = _suspects(history, incidents, fitter.fit(usual, _WARY), candidates)
        usual = if_enough(candidates & (confirmed | ~suspects), candidates)
    return usual


def _suspects(
    history: History, incidents: Incidents, baselines: Baselines, candidates: Flags
) -> Flags:
    size, channel = measure_novelty(history, baselines)
    size /= gaussian_limit(history.channels)
    odd = (size > _ODD) & candidates
    stretches = [
        stretch
        for stretch in history.stretches(odd, _BRIDGE)
        if size[stretch].max() > _STRONG or odd[stretch].sum() >= _LASTING_POINTS
    ]
    sources = [
        (history.run_at(stretch.start).series, channel[stretch][size[stretch].argmax()])
        for stretch in stretches
    ]
    times = Counter(sources)

    suspects = np.zeros(len(history), bool)
    for stretch, source in zip(stretches, sources, strict=True):
        habit = times[source] >= _HABIT_TIMES
        suspects[stretch] = not habit and not _is_new_level(history, incidents, stretch)
    for points in history.series.values():
        if suspects[points].sum() > _HABIT_SHARE * candidates[points].sum():
            suspects[points] = False
    return suspects


def _is_new_level(history: History, incidents: Incidents, stretch: slice) -> bool:
    """Whether the stretch borders a labeled incident and is far too long to be the rest of it.

    Whoever labeled the change saw the level beside it, and left that unlabeled.
    """
    length = stretch.stop - stretch.start
    beside = incidents.ids[history.widened(stretch, _BORDER)].max()
    if beside < 0 or length <= _NEW_LEVEL_POINTS:
        return False
    return length > _NEW_LEVEL_RATIO * np.count_nonzero(incidents.ids == beside)
