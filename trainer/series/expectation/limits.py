"""How large each surprise must be to raise an alert."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from models.arrays import Flags, Floats
from models.series import robust
from models.series.surprises import WIDTHS, Surprise
from trainer.series.expectation.habits import EVENTS_PER_POINT, LEAST_NOISE, Habits

# Gaussian noise passes the lowest limit of a surprise this often, over all of a series' columns.
_GAUSSIAN_RATE = 1e-6
# A column whose level wandered by w spreads gets this many times w cubed of extra room. A little
# wander is noise, while a column that went all over its range is likely to go on. One that keeps
# coming back needs no more than this share of its greatest error.
_WANDER_ROOM, _RETURNING_ROOM = 8.0, 0.5
# On a log scale any margin is a large factor, so a value this far past its record is a surprise.
_RECORD_MARGIN = 1.1
# A past peak is given this much room, since the next of its kind may be higher.
_HABIT_MARGIN = 1.5
_NORMAL_MARGIN = 1.2
# A short history holds few separate means, and so tells little about their tails.
_POINTS_PER_OBSERVATION = {Surprise.BRIEF: 2, Surprise.LASTING: 32}
_UNWATCHED = 1e30


def set_limits(every: Sequence[Habits], watched: Flags, log_spreads: Floats) -> Floats:
    """[series, 2, surprises, columns], from two of [series, columns].

    `log_spreads` is 0 for a column on a linear scale. One series says little about rare jumps and
    slow wander, so the series share what they show.
    """
    columns = watched.sum(axis=1).clip(min=1).tolist()
    gaussian = np.array([[[-NormalDist().inv_cdf(_GAUSSIAN_RATE / 2 / each)]] for each in columns])
    floors = gaussian * np.array([each.noise for each in every])
    caution = np.ones((len(every), len(Surprise), 1))
    points = np.array([[each.points] for each in every])
    for surprise, worth_one in _POINTS_PER_OBSERVATION.items():
        caution[:, surprise] = robust.caution(points / worth_one)
    highest = np.array([each.highest for each in every])
    least = gaussian * caution * LEAST_NOISE[:, None]
    most = np.maximum(_past_the_record(highest, log_spreads), least[:, None])

    limits = np.minimum((floors * caution)[:, None], most)
    limits[:, :, list(WIDTHS)] += _room(every, watched, highest)[:, None, None]
    limits[:, :, Surprise.JUMP] = np.maximum(limits[:, :, Surprise.JUMP], _eventful_jump(every))
    by_habit = [_by_habit(*each) for each in zip(every, floors, strict=True)]
    limits = limits.clip(min=np.array(by_habit).clip(max=most))
    limits[:, 0, Surprise.ROUGH] = _UNWATCHED
    return np.where(watched[:, None, None], limits, _UNWATCHED).astype(np.float32)


def _room(every: Sequence[Habits], watched: Flags, highest: Floats) -> Floats:
    """[series, columns]: for a level that wanders."""
    own = np.where(watched[:, None], [(each.wander, each.drift) for each in every], np.nan)
    shared = np.nan_to_num(np.fmax(own, robust.median(own)))
    for_wander, for_drift = _WANDER_ROOM * shared.swapaxes(0, 1) ** 3
    enough = _RETURNING_ROOM * highest[:, :, Surprise.POINT].max(axis=1)
    return for_wander.clip(max=enough).clip(min=for_drift)


def _past_the_record(highest: Floats, log_spreads: Floats) -> Floats:
    """Infinite except above the level of a column on a log scale."""
    series, columns = log_spreads.nonzero()
    limits, spreads = np.full(highest.shape, np.inf), log_spreads[series, columns]
    for surprise in WIDTHS:
        place = series, 1, surprise, columns
        rise = np.expm1((highest[place] * spreads).clip(max=500))
        limits[place] = np.log1p(_RECORD_MARGIN * rise) / spreads
    return limits


def _by_habit(own: Habits, floors: Floats) -> Floats:
    """What a series has done twice, or is labeled normal for, is no surprise."""
    limits = _HABIT_MARGIN * own.second
    # Labels take the greatest peaks away, but a heavy tail goes on beyond those that are left.
    highest = _HABIT_MARGIN * own.highest
    tail = np.minimum(_HABIT_MARGIN * own.second_of_all, highest**2 / floors)
    limits = np.maximum(limits, tail)
    # The length of a freeze has a longer tail than any size.
    limits[:, Surprise.FROZEN] *= 2
    limits[:, Surprise.JUMP] = _NORMAL_MARGIN * own.jumps[-1]
    normal = own.normal.copy()
    # What may jump away may also jump back.
    normal[:, Surprise.JUMP] = normal[:, Surprise.JUMP].max(axis=0)
    return np.maximum(limits, _NORMAL_MARGIN * normal)


def _eventful_jump(every: Sequence[Habits]) -> Floats:
    """For each column, the height that jumps reach about as often as events occur."""
    events = EVENTS_PER_POINT * sum(each.points for each in every)
    unlabeled, labeled = [each.jumps for each in every], [each.faults for each in every]
    # Labeled faults count among the events, but they do not set the height.
    height = np.minimum(_ranked(unlabeled + labeled, int(2 + events)), _ranked(unlabeled, 2))
    # With few events to go by, the next peak may well be higher than any so far.
    return height * min(2, (1 + 2 / events) ** 0.3)


def _ranked(peaks: list[Floats], rank: int) -> Floats:
    ordered = np.sort(np.concatenate(peaks), axis=0)
    return ordered[-min(rank, len(ordered))]
