"""One training job, from runs of points to a graph and its state."""

from collections.abc import Sequence

import numpy as np

from models.arrays import ANOMALY, UNLABELED, Flags, Floats, Indices
from models.checkpoint.runtime import Runtime
from models.series.options import SeriesOptions
from models.series.state import THRESHOLD, Blend, SeriesState
from models.series.statistics import CONTEXT, WATCHED
from trainer.export import graphs
from trainer.fit import Fit, Progress, ignore_progress, part_of
from trainer.members import Member, default_weights, fit_members, learning_curves
from trainer.series.baselines import BaselineFitter, alert_limit, measure_novelty
from trainer.series.envelope import Caution
from trainer.series.events import Events, find_events
from trainer.series.history import (
    FEWEST_POINTS,
    WARMUP,
    History,
    Run,
    TooFewPoints,
    if_enough,
    thinned_in_strips,
)
from trainer.series.members import MEMBERS
from trainer.series.suspects import find_usual
from trainer.series.training_set import NO_FOLD, TrainingSet

_DEFAULTS = SeriesOptions()
# For the final baselines, whose points are clear of suspects.
_CLEANED = Caution(ignored_tail=0.005, few_points=30)
# An agent that is alone raises an alert where its belief passes one half.
_POLICY_ALONE = Blend(novelty=0.0, agent=2 * THRESHOLD)
# Held-out scores cost several times as much as served ones, so calibration gets a sample.
_MOST_CALIBRATED = 1_000_000
_CALIBRATED_STRIP = 1_000
_MOST_TO_REVIEW = 200
_REVIEWED_APART = 32
_BLOCK = 4_096


def fit(
    runs: Sequence[Run],
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: SeriesOptions = _DEFAULTS,
    progress: Progress = ignore_progress,
) -> Fit[SeriesState]:
    """Raises `TooFewPoints`, a `ValueError`, if there is nothing to learn from."""
    history = History(runs)
    events = find_events(history, options.join_labels)
    _check_enough(history, events)

    fitter = BaselineFitter(history, events.outside)
    progress(0.02)
    usual = find_usual(history, events, fitter)
    progress(0.1)
    baselines = fitter.fit(_without_echoes(history, events, usual), _CLEANED)
    novelty = measure_novelty(history, baselines).size
    limit = alert_limit(novelty[usual], history.channels)
    progress(0.15)

    anomalous = events.anomalous
    if policy_only and not anomalous.any():
        # The agent needs anomalies to learn from, so the most novel points stand in.
        anomalous = history.scored & (novelty >= np.minimum(limit, np.quantile(novelty, 0.999)))
    if anomalous.any():
        data = TrainingSet(history, baselines, events, anomalous, usual, options, seed)
        members = fit_members(MEMBERS, data, part_of(progress, 0.15, 0.7))
        weighted = Blend(novelty=options.novelty_weight / limit, **default_weights(members))
        inputs, blend = data.inputs, _POLICY_ALONE if policy_only else weighted
        # The weights stay outside the graph, as the blend is not linear in the agent's score.
        graph = graphs.side_by_side(*(member.graph(1.0) for member in members)).SerializeToString()

        labeled = np.flatnonzero(history.scored & (history.labels == ANOMALY))
        calibrated = thinned_in_strips(np.flatnonzero(usual), _MOST_CALIBRATED, _CALIBRATED_STRIP)
        usual_scores = _held_out_scores(data, members, blend, novelty, calibrated)
        scores = _served_scores(
            data, graph, blend, novelty, history.scored, part_of(progress, 0.7, 0.95)
        )
        held_out = scores.copy()
        held_out[labeled] = _held_out_scores(data, members, blend, novelty, labeled)
    else:
        members, inputs, blend = [], None, Blend(novelty=THRESHOLD / limit)
        graph = graphs.from_text("output = Identity(input)").SerializeToString()
        scores = blend.score(novelty, None)
        held_out, usual_scores = scores, scores[usual]

    review = _points_to_review(history, events, scores)
    held_out[~history.scored] = np.nan
    progress(1.0)
    return Fit(
        graph=graph,
        state=SeriesState(CONTEXT, WARMUP, baselines.own, baselines.pooled, inputs, blend),
        held_out=held_out,
        usual=usual_scores,
        threshold=THRESHOLD,
        review=review,
        curves=learning_curves(members),
    )


def _check_enough(history: History, events: Events) -> None:
    if (count := events.outside.sum()) < FEWEST_POINTS:
        raise TooFewPoints(
            f"Training needs at least {FEWEST_POINTS} points that are clear of labeled anomalies "
            f"and follow {WARMUP} others without a long gap, and there are {count}."
        )
    if not history.moving_channels:
        raise TooFewPoints("Training needs a channel whose value changes, and all are constant.")


def _without_echoes(history: History, events: Events, usual: Flags) -> Flags:
    """Leaves out the points whose watched windows still hold part of an event."""
    longest = max(width for _, width in WATCHED)
    clear = usual.copy()
    for stretch in history.stretches(events.anomalous):
        clear[stretch.stop : history.widened(stretch, longest).stop] = False
    return if_enough(clear, usual)


def _served_scores(
    data: TrainingSet,
    graph: bytes,
    blend: Blend,
    novelty: Floats,
    scored: Flags,
    progress: Progress,
) -> Floats:
    """What the trained detector says of each point of the history."""
    runtime, scores = Runtime(graph), np.zeros(len(novelty))
    for points, table, rows in data.tables(np.flatnonzero(scored)):
        scores[points] = blend.score(novelty[points], runtime.run(table)[rows])
        progress(int(points[-1]) / len(scores))
    return scores


def _held_out_scores(
    data: TrainingSet,
    members: Sequence[Member[TrainingSet]],
    blend: Blend,
    novelty: Floats,
    points: Indices,
) -> Floats:
    """Each point's score from the team that missed its fold; NaN if every team saw it."""
    parts: list[Floats] = [np.zeros(0)]
    for covered, table, rows in data.tables(points):
        folds = data.folds(covered)
        terms = np.column_stack([member.scores(table)[1 + folds, rows] for member in members])
        parts.append(np.where(folds == NO_FOLD, np.nan, blend.score(novelty[covered], terms)))
    return np.concatenate(parts)


def _points_to_review(history: History, events: Events, scores: Floats) -> Indices:
    """The peaks of separate stretches, highest first, away from the events already known."""
    known = events.ids >= 0
    remaining = np.where(history.scored & (history.labels == UNLABELED) & ~known, scores, -np.inf)
    # Keeping each block's highest score saves a pass over the whole history for every peak.
    remaining = np.pad(remaining, (0, -len(remaining) % _BLOCK), constant_values=-np.inf)
    blocks = remaining.reshape(-1, _BLOCK)
    highest = blocks.max(axis=1)
    alerts = history.stretches((scores >= THRESHOLD) & ~known, bridge=_REVIEWED_APART)
    starts = [alert.start for alert in alerts]
    peaks: list[int] = []
    while len(peaks) < _MOST_TO_REVIEW and highest.max() > -np.inf:
        block = int(highest.argmax())
        peak = block * _BLOCK + int(blocks[block].argmax())
        peaks.append(peak)
        stretch = slice(peak, peak + 1)
        latest = np.searchsorted(starts, peak, side="right") - 1
        if latest >= 0 and peak < alerts[latest].stop:
            stretch = alerts[latest]
        taken = history.widened(stretch, _REVIEWED_APART)
        remaining[taken] = -np.inf
        changed = slice(taken.start // _BLOCK, taken.stop // _BLOCK + 1)
        highest[changed] = blocks[changed].max(axis=1)
    return np.array(peaks, dtype=np.int64)
