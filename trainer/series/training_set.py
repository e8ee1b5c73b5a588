"""What the members learn from: a sample of the points, dealt to teams.

The first team sees the whole sample, and is the one that is served. Each of the others misses one
fold, and gives that fold's held-out scores.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.arrays import NORMAL, Flags, Floats, Indices
from models.series.options import SeriesOptions
from models.series.state import Inputs
from trainer.rl.series.ts2vec import encoder_context
from trainer.series.baselines import Baselines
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


class Sample(NamedTuple):
    """One entry for each of `points`."""

    points: Indices
    anomalous: Flags
    labeled_normal: Flags


class TrainingSet:
    def __init__(
        self,
        history: History,
        baselines: Baselines,
        events: Events,
        anomalous: Flags,
        usual: Flags,
        options: SeriesOptions,
        seed: int,
    ) -> None:
        self._history, self._baselines, self._events = history, baselines, events
        self.options, self.seed = options, seed
        self.inputs = Inputs(history.moving_channels, encoder_context(options))
        self.sample = _sample(history, anomalous, usual, self.inputs.columns)
        self.seen = np.array([self._seen_without(fold) for fold in (None, *range(FOLDS))])
        """[teams, sampled points]"""
        context, tables = self.inputs.encoder_context, self.tables(self.sample.points)
        self.statistics = np.concatenate([table[context + rows] for _, table, rows in tables])
        """[sampled points, columns]"""

    def tables(self, points: Indices) -> Iterator[tuple[Indices, Floats, Indices]]:
        """Covers `points`, which rise, with inputs for the members.

        Yields the points covered, an `Inputs.table`, and their places among its scores.
        """
        for series, covered, window, rows in self._history.windows(points):
            yield covered, self.inputs.table(self._baselines[series].units.describe(window)), rows

    def segments(self, most: int, length: int) -> Floats:
        """[segments, length, channels] of scaled values, from all over the history."""
        ends = thinned(np.flatnonzero(self._history.scored), most)
        segments = np.zeros((len(ends), length, len(self.inputs.channels)), np.float32)
        for segment, end in zip(segments, ends, strict=True):
            run, last = self._history.locate(end)
            values = run.values[max(0, last + 1 - length) : last + 1]
            levels = self._baselines[run.series].units.scaling.apply(values)
            segment[-len(levels) :] = levels[:, self.inputs.channels]
        return segments

    def folds(self, points: Indices) -> Indices:
        """Whole events and long blocks, since neighbouring points give each other away."""
        blocks = points * FOLDS * _BLOCKS_PER_FOLD // len(self._history)
        event = self._events.ids[points]
        event_folds = event % FOLDS if len(self._events.sizes) > 1 else NO_FOLD
        return np.where(event >= 0, event_folds, blocks % FOLDS)

    def _seen_without(self, fold: int | None) -> Flags:
        """A class that lies wholly in the fold is kept, as no team can learn without it."""
        seen = self.folds(self.sample.points) != fold
        for kind in (self.sample.anomalous, ~self.sample.anomalous):
            if not seen[kind].any():
                seen |= kind
        return seen


def _sample(history: History, anomalous: Flags, usual: Flags, columns: int) -> Sample:
    most = int(np.clip(_MOST_VALUES // columns, _FEWEST_POINTS, _MOST_POINTS))
    labeled_normal = history.labels == NORMAL
    parts = [
        thinned_in_strips(np.flatnonzero(usual), most, _STRIP),
        thinned(np.flatnonzero(anomalous), most // 4),
        thinned(np.flatnonzero(usual & labeled_normal), most // 4),
    ]
    points = np.unique(np.concatenate(parts))
    return Sample(points, anomalous[points], labeled_normal[points])
