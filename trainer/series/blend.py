"""Tests the agent on history that it did not learn from, and weighs it by what it does there."""

from typing import NamedTuple

import numpy as np

from models.arrays import ANOMALY, Flags, Floats, Indices
from models.series.incidents import QUIET_STEPS
from models.series.options import SeriesOptions
from models.series.state import THRESHOLD, Blend
from trainer.series.events import Events
from trainer.series.expectation.habits import EVENTS_PER_POINT
from trainer.series.history import History

_AGENT_WEIGHTS = np.arange(0, 2.01, 0.025)
# Beside novelty, the agent raises an alert alone from a belief of 0.8 on, at the earliest.
_MOST_BESIDE_NOVELTY = 1.25
# A belief seldom comes all the way to 1, and with nothing beside it, it has to raise the alerts.
_LEAST_ALONE = 1.15
# Novelty is turned down only where the labels are complete enough to say what is no fault: this
# many events, which account for this share of its alerts.
_MANY_EVENTS, _COMPLETE, _TURNED_DOWN = 20, 0.5, 0.6
# So many mistakes are put down to chance, or to faults that nobody labeled.
_CHANCE = 3
# The share of the history that the agent may add to the alerts: in many of them, and in a few.
_MOST_ADDED_SHARE, _MOST_ADDED_BY_CHANCE = 0.01, 0.1
# An alert that is this much shorter than the labeled events is none of their kind, but a flicker.
# Later data brings more of them, so those that a slightly higher weight gives are counted.
_FLICKER_SHARE, _FLICKER_MARGIN = 1 / 16, 1.05
# Labels on less than this share of their events' points ask for the rest to be found. Then the
# mistakes are counted point by point.
_SAMPLED = 0.5


class Trial(NamedTuple):
    """Points in rising order, and the belief of an agent that missed each."""

    points: Indices
    novelty: Floats
    belief: Floats


def choose_blend(
    history: History, events: Events, trial: Trial, options: SeriesOptions, policy_only: bool
) -> Blend:
    judge = _Judge(history, events, trial)
    labels_are_complete = events.count >= _MANY_EVENTS and judge.labeled_share >= _COMPLETE
    if options.agent_weight is not None:
        weights = np.array([options.agent_weight])
    elif policy_only:
        weights = _AGENT_WEIGHTS[_AGENT_WEIGHTS >= _LEAST_ALONE]
    else:
        weights = _AGENT_WEIGHTS[_AGENT_WEIGHTS <= _MOST_BESIDE_NOVELTY]

    def mistakes_with(novelty: float) -> Floats:
        return np.array([judge.mistakes(Blend(novelty, each)) for each in weights])

    given = 0.0 if policy_only else options.novelty_weight
    novelty = 1.0 if given is None else given
    mistakes = mistakes_with(novelty)
    if given is None and labels_are_complete and judge.false_alerts > _CHANCE:
        others = mistakes_with(_TURNED_DOWN)
        # Novelty's limits were fitted to this very history, so a draw goes against it.
        if others.min() <= mistakes.min() + _CHANCE:
            novelty, mistakes = _TURNED_DOWN, others

    slack = _CHANCE * (1 - judge.labeled_share * labels_are_complete)
    tolerable = weights[np.isfinite(mistakes) & (mistakes <= mistakes.min() + slack)]
    return Blend(novelty, round(float(tolerable.max(initial=weights.min())), 3))


class _Judge:
    """Counts missed events and false alerts, as someone who is paged would."""

    def __init__(self, history: History, events: Events, trial: Trial) -> None:
        # Few points can be flagged under any blend.
        possible = Blend(2, _AGENT_WEIGHTS[-1]).score(trial.novelty, trial.belief) >= THRESHOLD
        self._trial = Trial(trial.points[possible], trial.novelty[possible], trial.belief[possible])
        self._events, self._tested = events, len(trial.points)
        lengths = np.bincount(events.ids[events.anomalous])
        self._flicker = _FLICKER_SHARE * np.median(lengths)
        self._by_point = np.mean(history.labels[events.anomalous] == ANOMALY) < _SAMPLED
        self._untested = len(history) / max(1, self._tested)
        self._near: Flags = np.zeros(len(history), bool)
        for stretch in history.stretches(events.ids >= 0):
            self._near[history.widened(stretch, QUIET_STEPS // 2)] = True
        caught, alerts, _ = self._outcome(Blend())
        self.false_alerts = self._untested * alerts
        self.labeled_share = caught / max(1, caught + self.false_alerts)
        """Both are of novelty's alerts."""

    def mistakes(self, blend: Blend) -> float:
        """Infinite if the agent's own false alerts are more than chance or hidden faults give."""
        if self._by_point:
            points, novelty, belief = self._trial
            flagged = points[blend.score(novelty, belief) >= THRESHOLD]
            missed = self._events.anomalous.sum() - self._events.anomalous[flagged].sum()
            return float(missed + self._untested * np.sum(~self._near[flagged]))
        caught, alerts, own = self._outcome(blend)
        *_, nearly = self._outcome(Blend(blend.novelty, _FLICKER_MARGIN * blend.agent))
        most = _MOST_ADDED_SHARE if alerts > _CHANCE else _MOST_ADDED_BY_CHANCE
        flickers = np.sum(nearly < self._flicker)
        if own.sum() > most * self._tested or flickers > EVENTS_PER_POINT * self._tested:
            return np.inf
        return self._events.count - caught + self._untested * alerts

    def _outcome(self, blend: Blend) -> tuple[int, int, Indices]:
        """The events caught, the alerts near none, and the sizes of those with nothing novel."""
        points, novelty, belief = self._trial
        flagged = blend.score(novelty, belief) >= THRESHOLD
        points, novel = points[flagged], novelty[flagged] >= THRESHOLD
        alerts = np.cumsum(np.diff(points, prepend=-QUIET_STEPS - 1) > QUIET_STEPS)
        false = ~np.isin(alerts, alerts[self._near[points]])
        own = np.unique_counts(alerts[false & ~np.isin(alerts, alerts[novel])]).counts
        caught = np.count_nonzero(np.unique(self._events.ids[points]) >= 0)
        return int(caught), len(np.unique(alerts[false])), own
