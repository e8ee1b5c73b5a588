"""From a table and its labels to a trained detector."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from models.arrays import ANOMALY, UNLABELED, Floats, Indices, Labels
from models.table.scaling import Scaling
from models.tabular.options import DadsOptions
from models.tabular.scorer import TabularScorer, TabularState
from trainer.companions.fence import Fence
from trainer.companions.novelty import MAHALANOBIS, NEAREST, NEAREST_WHITENED
from trainer.fit import Fit, Progress, ignore_progress, part_of
from trainer.members import Member, Weights, default_weights, fit_members, learning_curves
from trainer.tabular import review
from trainer.tabular.blend import Blend
from trainer.tabular.members import MEMBERS, Policy
from trainer.tabular.sample import choose_rows
from trainer.tabular.threshold import counted_share, usual_and_threshold
from trainer.tabular.training_set import TrainingSet

_DEFAULTS = DadsOptions()
_SCORED_AT_ONCE = 50_000
_REVIEW_CANDIDATES = 2 * review.LENGTH


@dataclass(frozen=True)
class Trained:
    """The members, before they are blended; the benchmark's ablation blends them several ways."""

    values: Floats
    labels: Labels
    rows: Indices
    """The rows that the members were trained on."""
    state: TabularState
    fence: Fence
    data: TrainingSet
    members: list[Member[TrainingSet]]


def fit(
    values: Floats,
    labels: Labels,
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: DadsOptions = _DEFAULTS,
    progress: Progress = ignore_progress,
) -> Fit[TabularState]:
    """`values` is [rows, features] in the user's units, with NaN for gaps."""
    # The matrices are so small that more threads only wait for each other.
    with threadpool_limits(1):
        trained = train(values, labels, options, seed, part_of(progress, 0, 0.8))
        weights = {Policy.name: 1.0} if policy_only else default_weights(trained.members)
        return finish(trained, weights, part_of(progress, 0.8, 1))


def train(
    values: Floats,
    labels: Labels,
    options: DadsOptions,
    seed: int,
    progress: Progress = ignore_progress,
) -> Trained:
    rng = np.random.default_rng(seed)
    scaling = Scaling.fit(values)
    rows = choose_rows(labels, values.shape[1], rng)
    features = scaling.apply(values[rows])
    fence = Fence.fit(scaling.apply(_extremes(values, scaling)), features)
    data = TrainingSet.prepare(features, labels[rows], options, rng, part_of(progress, 0, 0.2))
    members = fit_members(MEMBERS, data, part_of(progress, 0.2, 1))
    return Trained(values, labels, rows, TabularState(scaling), fence, data, members)


def finish(
    trained: Trained, weights: Weights, progress: Progress = ignore_progress
) -> Fit[TabularState]:
    values, labels, rows = trained.values, trained.labels, trained.rows
    blended = Blend(trained.data, trained.members, weights, labels[rows])
    held_out = blended.held_out.copy()
    if np.count_nonzero(labels == ANOMALY) == 1:
        held_out[labels[rows] == ANOMALY] = np.nan
    usual, threshold = usual_and_threshold(held_out, labels[rows], counted_share(labels))
    graph = blended.graph(trained.fence, threshold).SerializeToString()

    scorer, scores = TabularScorer(trained.state, graph), np.empty(len(values))
    for start in range(0, len(values), _SCORED_AT_ONCE):
        progress(start / len(values))
        block = slice(start, start + _SCORED_AT_ONCE)
        scores[block] = scorer.raw(values[block])
    to_review = _review(trained, scores)
    # Rows that training never looked at are fresh as they are.
    scores[rows] = held_out
    progress(1.0)
    curves = learning_curves(trained.members)
    return Fit(graph, trained.state, scores, usual, threshold, to_review, curves)


def _extremes(values: Floats, scaling: Scaling) -> Floats:
    """Each column's least and greatest value; the median if it has none."""
    known = np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    return np.where(np.isnan(known), scaling.centre, known)


def _review(trained: Trained, scores: Floats) -> Indices:
    view, pool = trained.data.view, np.flatnonzero(trained.labels == UNLABELED)
    columns = view.novelty_columns[[NEAREST_WHITENED, NEAREST, MAHALANOBIS]]
    # Only the rows that training looked at have these; the others compete by score.
    found, novelty = np.zeros(len(scores), bool), np.full((len(scores), len(columns)), -np.inf)
    for member in trained.members:
        if isinstance(member, Policy):
            found[trained.rows] |= member.found
    novelty[trained.rows] = view.rows[:, columns]
    rows = np.union1d(
        pool[np.argsort(-scores[pool])[:_REVIEW_CANDIDATES]],
        pool[np.argsort(-novelty[pool].max(axis=1))[: review.LENGTH]],
    )
    features = trained.state.scaling.apply(trained.values[rows])
    variety = (
        review.AFTER_FIRST_ANOMALY
        if trained.data.has_labeled_anomaly
        else review.BEFORE_FIRST_ANOMALY
    )
    return rows[review.review_order(scores[rows], novelty[rows], found[rows], features, variety)]
