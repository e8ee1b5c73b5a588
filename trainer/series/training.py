"""One training job, from runs of points to a graph and its state."""

from collections.abc import Sequence

import numpy as np

from models.arrays import ANOMALY, Flags
from models.series.options import SeriesOptions
from models.series.state import THRESHOLD, Blend, SeriesState
from models.series.statistics import CONTEXT, WATCHED
from trainer.export import graphs
from trainer.fit import Fit, Progress
from trainer.series.baselines import BaselineFitter
from trainer.series.channels import moving_channels
from trainer.series.envelope import Trust
from trainer.series.history import FEWEST_POINTS, WARMUP, History, Run, TooFewPoints, if_enough
from trainer.series.incidents import Incidents, find_incidents
from trainer.series.learning import learn
from trainer.series.novelty import alert_limit, measure_novelty
from trainer.series.review import points_to_review
from trainer.series.suspects import find_usual

_DEFAULTS = SeriesOptions()
# For the final baselines, whose points are clear of suspects.
_CLEANED = Trust(tail=0.005, doubt=30)
# An agent that is alone raises an alert where its belief passes one half.
_POLICY_ALONE = Blend(novelty=0.0, agent=2 * THRESHOLD)


def fit(
    runs: Sequence[Run],
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: SeriesOptions = _DEFAULTS,
    progress: Progress = lambda done: None,
) -> Fit[SeriesState]:
    """Raises `TooFewPoints`, a `ValueError`, if there is nothing to learn from."""
    history = History(runs)
    incidents = find_incidents(history, options.join_labels)
    _check_enough(history, incidents)

    fitter = BaselineFitter(history, incidents.outside)
    progress(0.02)
    usual = find_usual(history, incidents, fitter)
    progress(0.1)
    baselines = fitter.fit(_without_echoes(history, incidents, usual), _CLEANED)
    novelty = measure_novelty(history, baselines).size
    limit = alert_limit(novelty[usual], history.channels)
    progress(0.15)

    anomalous = incidents.anomalous
    if policy_only and not anomalous.any():
        # The agent needs anomalies to learn from, so the most novel points stand in.
        anomalous = history.scored & (novelty >= np.minimum(limit, np.quantile(novelty, 0.999)))
    if anomalous.any():
        graph, inputs, served, fresh = learn(
            history, baselines, incidents, anomalous, usual, seed, options, progress
        )
        weights = options.novelty_weight / limit, options.agent_weight, options.tree_weight
        blend = _POLICY_ALONE if policy_only else Blend(*weights)
    else:
        graph = graphs.from_text("output = Identity(input)")
        inputs, served, fresh, blend = None, None, None, Blend(novelty=THRESHOLD / limit)

    scores, fresh_scores = blend.score(novelty, served), blend.score(novelty, fresh)
    held_out = np.where(history.labels == ANOMALY, fresh_scores, scores)
    held_out[~history.scored] = np.nan
    progress(1.0)
    return Fit(
        graph=graph.SerializeToString(),
        state=SeriesState(CONTEXT, WARMUP, baselines.own, baselines.pooled, inputs, blend),
        held_out=held_out,
        usual=fresh_scores[usual],
        threshold=THRESHOLD,
        review=points_to_review(history, incidents, scores),
    )


def _check_enough(history: History, incidents: Incidents) -> None:
    if (count := incidents.outside.sum()) < FEWEST_POINTS:
        raise TooFewPoints(
            f"Training needs at least {FEWEST_POINTS} points that are clear of labeled anomalies "
            f"and follow {WARMUP} others without a long gap, and there are {count}."
        )
    if not moving_channels(history):
        raise TooFewPoints("Training needs a channel whose value changes, and all are constant.")


def _without_echoes(history: History, incidents: Incidents, usual: Flags) -> Flags:
    """Leaves out the points whose watched windows still hold part of an incident."""
    longest = max(width for _, width in WATCHED)
    clear = usual.copy()
    for stretch in history.stretches(incidents.anomalous):
        clear[stretch.stop : history.widened(stretch, longest).stop] = False
    return if_enough(clear, usual)
