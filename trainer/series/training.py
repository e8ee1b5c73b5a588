"""One training job, from runs of points to a graph and its state."""

from dataclasses import replace as with_fields
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from models.arrays import ANOMALY, NORMAL, Flags, Floats, Indices
from models.series.incidents import QUIET_STEPS
from models.series.newcomers import FEWEST_POINTS
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.state import THRESHOLD, Blend, SeriesState, belief
from trainer.export import graphs
from trainer.fit import Fit, Progress, ignore_progress, part_of
from trainer.series.agent import Agent
from trainer.series.blend import Trial, choose_blend
from trainer.series.events import Events, find_events
from trainer.series.expectation.baselines import NewLevel, fit_baselines
from trainer.series.expectation.habits import Marks
from trainer.series.history import History, TooFewPoints, thinned_in_strips
from trainer.series.review import points_to_review
from trainer.series.training_set import NO_FOLD, TrainingSet

_DEFAULTS = SeriesOptions()
# Held-out scores cost several times as much as served ones, so a long history is sampled.
_MOST_TESTED_VALUES = 15_000_000
_MOST_CALIBRATED = 500_000
_STRIP = 1_000
_SCORED_AT_ONCE = 1_000_000
# An alert that lasts this long is a fault, and says nothing about how usual points score.
_FAULT_POINTS = 8


class Trained(NamedTuple):
    fit: Fit[SeriesState]
    events: Events
    new_levels: list[NewLevel]


def train(
    history: History,
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: SeriesOptions = _DEFAULTS,
    progress: Progress = ignore_progress,
) -> Trained:
    """Raises `TooFewPoints`, a `ValueError`, if there is nothing to learn from."""
    labeled = events = find_events(history, options.join_labels)
    marks = _marks(history, events)
    names, baselines, expectation, new_levels = fit_baselines(
        history, marks, part_of(progress, 0, 0.4)
    )
    state = SeriesState(names, baselines, expectation, None, Blend())
    graph, curves = graphs.from_text("output = Identity(input)").SerializeToString(), []
    held_out = scores = _scores(history, state, graph, part_of(progress, 0.4, 0.5))

    if policy_only and not events.count:
        # The agent needs anomalies to learn from, so the most novel points stand in.
        stand_ins = scores >= min(THRESHOLD, float(np.nanquantile(scores, 0.999)))
        events = find_events(
            with_fields(history, labels=ANOMALY * stand_ins.astype(np.int8)), False
        )
    if np.isfinite(scores[events.anomalous]).any():
        data = TrainingSet(history, state, events, scores, options, seed)
        agent = Agent(data, (), part_of(progress, 0.5, 0.75))
        trial, folded = _try_on_unseen(data, agent, history, events, scores)
        blend = choose_blend(history, events, trial, options, policy_only)
        state, curves = replace(state, inputs=data.inputs, blend=blend), list(agent.curves)
        graph = agent.graph(1.0).SerializeToString()
        scores = _scores(history, state, graph, part_of(progress, 0.85, 0.98))
        held_out = scores.copy()
        held_out[trial.points] = np.where(folded, blend.score(trial.novelty, trial.belief), np.nan)

    usual = held_out[_usual_points(history, marks.usual & ~np.isnan(held_out), held_out)]
    review = points_to_review(history, labeled, scores)
    progress(1.0)
    return Trained(
        Fit(graph, state, held_out, usual, THRESHOLD, review, curves, THRESHOLD),
        labeled,
        new_levels,
    )


def _marks(history: History, events: Events) -> Marks:
    normal, timelines = history.labels == NORMAL, history.runs.timelines
    usual = (events.ids < 0) & (normal | ~history.alerted)
    if (most := np.add.reduceat(usual, timelines.bounds[:-1], dtype=int).max()) < FEWEST_POINTS:
        raise TooFewPoints(
            f"Training needs a series with at least {FEWEST_POINTS} points that are clear of "
            f"labeled anomalies and unreviewed incidents, and the longest has {most}."
        )
    past = history.alerted & (events.ids < 0)
    for stretch in history.stretches(past, QUIET_STEPS):
        end = timelines.bounds[timelines.owners(np.array(stretch.start)) + 1]
        past[stretch] &= stretch.stop + QUIET_STEPS < end
    has_usual_points = np.logical_or.reduceat(usual, history.runs.starts)
    amid_usual = events.anomalous & has_usual_points.repeat(history.run_lengths)
    return Marks(usual, normal, amid_usual, past)


def _scores(history: History, state: SeriesState, graph: bytes, progress: Progress) -> Floats:
    """What the detector says of each point of the history."""
    scorer, scores = SeriesScorer(state, graph), np.empty(len(history), np.float32)
    for start in range(0, len(history), _SCORED_AT_ONCE):
        points = np.arange(start, min(start + _SCORED_AT_ONCE, len(history)))
        scores[points] = scorer.score(history.runs, points)
        progress(start / len(history))
    return scores


def _try_on_unseen(
    data: TrainingSet, agent: Agent, history: History, events: Events, novelty: Floats
) -> tuple[Trial, Flags]:
    """Also which of the points had a team that missed them. A lone event has none."""
    scored = ~np.isnan(novelty)
    sampled = thinned_in_strips(
        np.flatnonzero(scored), max(_MOST_TESTED_VALUES // data.inputs.width, 20 * _STRIP), _STRIP
    )
    points = np.union1d(sampled, np.flatnonzero(scored & (events.ids >= 0)))
    folds, advantages = data.folds(points), np.empty(len(points))
    for window, table in data.tables(points, to_learn=False):
        places, filled = window.places, np.flatnonzero(window.filled)
        advantages[places] = agent.scores(table)[1 + folds[places], filled]
    return Trial(points, novelty[points], belief(advantages)), folds != NO_FOLD


def _usual_points(history: History, candidates: Flags, scores: Floats) -> Indices:
    usual = candidates.copy()
    for stretch in history.stretches(candidates & (scores >= THRESHOLD), QUIET_STEPS):
        usual[stretch] &= stretch.stop - stretch.start < _FAULT_POINTS
    points = np.flatnonzero(usual if usual.any() else candidates)
    return thinned_in_strips(points, _MOST_CALIBRATED, _STRIP)
