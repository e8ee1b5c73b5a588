"""What the agent learns from: a sample of the points, weighted by event and dealt to teams.

The first team sees the whole sample, and is the one that is served. Each of the others misses one
fold, and gives that fold's held-out scores.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.signal import find_peaks

from models.arrays import NORMAL, Flags, Floats, Indices
from models.series.expectation import Baselines
from models.series.incidents import QUIET_STEPS
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.state import Inputs, SeriesState
from models.series.surprises import Surprise
from models.series.windows import Window
from trainer.rl.series.ts2vec import encoder_context
from trainer.series.events import Events
from trainer.series.history import History, thinned, thinned_in_strips

FOLDS = 3
# The fold of the points that every team learns from.
NO_FOLD = -1

_FEWEST_POINTS, _MOST_POINTS = 512, 24_000
_MOST_VALUES = 30_000_000
_BLOCKS_PER_FOLD = 4
# Usual points are sampled in strips, so that the agent can mostly move on to the next point.
_STRIP = 16
# A brief event's most surprising point stands for it, since most of a labeled range looks usual.
# Where events are states and not moments, all of their points share this weight.
_WHOLE_SHARE = 0.8
# Rivals are the most surprising points that nobody labeled. The agent has to tell those from
# events, so they get most of the draws from the unlabeled set, and the highest get the most.
_RIVALS_OF_AN_EVENT, _RIVAL_SHARE = 50, 0.7
_RIVAL_DECAY, _FEWEST_LEADING_RIVALS = 1.5, 30
_NORMAL_SHARE = 0.1
# Up to this share of the pieces is moved off its baseline, by about this share of its limit. With
# this many brief events, half as many are.
_STRAYED_SHARE, _STRAY, _HALF_STRAYED_AT = 0.5, 0.3, 10


class Sample(NamedTuple):
    """One entry for each of `points`."""

    points: Indices
    anomalous: Flags
    weights: Floats


class _StrayingScorer(SeriesScorer):
    """Later data strays further from a baseline than the history that it was fitted to.

    An agent that never saw this would take any slight offset for one of its brief events.
    """

    def __init__(self, state: SeriesState, share: float, seed: int) -> None:
        super().__init__(state, None)
        self._share, self._rng = share, np.random.default_rng([seed, 2])

    def baselines_at(self, baselines: Baselines, rows: Indices) -> Baselines:
        own = baselines.take(rows)
        limits = own.limits[:, :, Surprise.LASTING].min(axis=1)
        strays = self._rng.normal(0, _STRAY, limits.shape)
        strays *= self._rng.random((len(rows), 1)) < self._share
        own.level += strays * limits * np.nan_to_num(own.spread, posinf=0)
        return own


class TrainingSet:
    def __init__(
        self,
        history: History,
        state: SeriesState,
        events: Events,
        novelty: Floats,
        options: SeriesOptions,
        seed: int,
    ) -> None:
        self._history, self._events, self.options, self.seed = history, events, options, seed
        highest, lowest = (each.reduce(history.runs.values) for each in (np.fmax, np.fmin))
        moved = (highest > lowest)[state.expectation.channel_of(len(highest))]
        self.inputs = Inputs(np.flatnonzero(moved).tolist(), encoder_context(options))
        share = _STRAYED_SHARE * np.sum(~events.is_long) / (events.count + _HALF_STRAYED_AT)
        state = replace(state, inputs=self.inputs)
        self._scorers = SeriesScorer(state, None), _StrayingScorer(state, float(share), seed)
        most = int(np.clip(_MOST_VALUES // self.inputs.width, _FEWEST_POINTS, _MOST_POINTS))
        self.sample = _sample(history, events, novelty, most)
        self.seen = np.array([self._seen_without(fold) for fold in (None, *range(FOLDS))])
        """[teams, sampled points]"""

    def tables(self, points: Indices, *, to_learn: bool) -> Iterator[tuple[Window, Floats]]:
        """Covers `points`, which rise, with `Inputs.table`s."""
        scorer = self._scorers[to_learn]
        for each in scorer.passes(self._history.runs, points):
            yield each.window, scorer.table(each)

    def segments(self, most: int, length: int) -> Floats:
        """[segments, length, inputs] for the encoder, which end at sampled points."""
        weights = self.sample.weights / self.sample.weights.sum()
        ends = np.random.default_rng(self.seed).choice(self.sample.points, most, p=weights)
        rows = np.maximum(ends[:, None] + np.arange(1 - length, 1), 0)
        points, places = np.unique(rows, return_inverse=True)
        encoded = np.zeros((len(points), self.inputs.encoded), np.float32)
        for window, table in self.tables(points, to_learn=True):
            own = table[self.inputs.encoder_context :, :, : self.inputs.encoded]
            encoded[window.places] = own[window.filled]
        return encoded[places]

    def folds(self, points: Indices) -> Indices:
        """Whole events and long blocks, since neighbouring points give each other away."""
        blocks = points * FOLDS * _BLOCKS_PER_FOLD // len(self._history)
        event = self._events.ids[points]
        event_folds = event % FOLDS if self._events.count > 1 else NO_FOLD
        return np.where(event >= 0, event_folds, blocks % FOLDS)

    def _seen_without(self, fold: int | None) -> Flags:
        """A class that lies wholly in the fold is kept, as no team can learn without it."""
        seen = self.folds(self.sample.points) != fold
        for kind in (self.sample.anomalous, ~self.sample.anomalous):
            if not seen[kind].any():
                seen |= kind
        return seen


def _sample(history: History, events: Events, novelty: Floats, most: int) -> Sample:
    scored, normal = ~np.isnan(novelty), history.labels == NORMAL
    anomalous = np.flatnonzero(events.anomalous & scored)
    ranked = anomalous[np.lexsort((-novelty[anomalous], events.ids[anomalous]))]
    peaks = thinned(np.sort(ranked[np.diff(events.ids[ranked], prepend=-1) > 0]), most // 8)
    wholes = thinned(anomalous[events.is_long[events.ids[anomalous]]], most // 4)
    whole_share = _WHOLE_SHARE * events.is_long.mean() ** 3

    unlabeled = scored & (events.ids < 0) & (normal | ~history.alerted)
    most_rivals = min(max(_RIVALS_OF_AN_EVENT * events.count, len(history) // 100), most // 4)
    rivals = _rivals(history, events, np.where(unlabeled, novelty, 0))[:most_rivals]
    ranks = np.arange(len(rivals)) + max(events.count, _FEWEST_LEADING_RIVALS)

    def by_event(points: Indices) -> Floats:
        """Every event weighs the same, however long it is."""
        return 1 / np.bincount(events.ids[points])[events.ids[points]]

    strips = thinned_in_strips(np.flatnonzero(unlabeled), most, _STRIP)
    normals = thinned(np.flatnonzero(normal & scored), most // 4)
    groups = (
        (peaks, by_event(peaks), 1 - whole_share),
        (wholes, by_event(wholes), whole_share),
        (strips, np.ones(len(strips)), 1 - _RIVAL_SHARE),
        (rivals, ranks**-_RIVAL_DECAY, _RIVAL_SHARE),
        (normals, np.ones(len(normals)), _NORMAL_SHARE),
    )
    points = np.unique(np.concatenate([group for group, _, _ in groups]))
    weights = np.zeros(len(points))
    for group, within, share in groups:
        weights[points.searchsorted(group)] += share * within / within.sum()
    return Sample(points, events.anomalous[points], weights)


def _rivals(history: History, events: Events, heights: Floats) -> Indices:
    """The peaks away from any event, highest first."""
    for stretch in history.stretches(events.anomalous):
        heights[history.widened(stretch, QUIET_STEPS // 2)] = 0
    peaks, _ = find_peaks(heights)
    return peaks[np.argsort(-heights[peaks])]
