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
from trainer.fit import Fit, Progress
from trainer.tabular import blend, review
from trainer.tabular.members import Members, train_members
from trainer.tabular.sample import choose_rows
from trainer.tabular.verdicts import counted_share, usual_and_threshold

_DEFAULTS = DadsOptions()
_SCORED_AT_ONCE = 50_000
_REVIEW_CANDIDATES = 2 * review.LENGTH


def _ignore(share: float) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Trained:
    """The members, before they are blended; the benchmark's ablation blends them several ways."""

    values: Floats
    labels: Labels
    rows: Indices
    """The rows that the members were trained on."""
    state: TabularState
    fence: Fence
    members: Members


def fit(
    values: Floats,
    labels: Labels,
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: DadsOptions = _DEFAULTS,
    progress: Progress = _ignore,
) -> Fit[TabularState]:
    """`values` is [rows, features] in the user's units, with NaN for gaps."""
    weights = blend.LABELED if (labels == ANOMALY).any() else blend.UNSUPERVISED
    if policy_only:
        weights = blend.POLICY_ONLY
    # The matrices are so small that more threads only wait for each other.
    with threadpool_limits(1):
        trained = train(values, labels, options, seed, lambda done: progress(0.8 * done))
        return finish(trained, weights, lambda done: progress(0.8 + 0.2 * done))


def train(
    values: Floats,
    labels: Labels,
    options: DadsOptions,
    seed: int,
    progress: Progress = _ignore,
) -> Trained:
    rng = np.random.default_rng(seed)
    scaling = Scaling.fit(values)
    rows = choose_rows(labels, values.shape[1], rng)
    features = scaling.apply(values[rows])
    fence = Fence.fit(scaling.apply(_extremes(values, scaling)), features)
    members = train_members(features, labels[rows], options, rng, progress)
    return Trained(values, labels, rows, TabularState(scaling), fence, members)


def finish(
    trained: Trained, weights: blend.Weights, progress: Progress = _ignore
) -> Fit[TabularState]:
    values, labels, rows = trained.values, trained.labels, trained.rows
    blended = blend.Blend(trained.members, labels[rows], weights)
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
    return Fit(graph, trained.state, scores, usual, threshold, to_review)


def _extremes(values: Floats, scaling: Scaling) -> Floats:
    """Each column's least and greatest value; the median if it has none."""
    known = np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    return np.where(np.isnan(known), scaling.centre, known)


def _review(trained: Trained, scores: Floats) -> Indices:
    view, pool = trained.members.view, np.flatnonzero(trained.labels == UNLABELED)
    columns = view.novelty_columns[[NEAREST_WHITENED, NEAREST, MAHALANOBIS]]
    # Only the rows that training looked at have these; the others compete by score.
    found, novelty = np.zeros(len(scores), bool), np.full((len(scores), len(columns)), -np.inf)
    found[trained.rows] = trained.members.found
    novelty[trained.rows] = view.rows[:, columns]
    rows = np.union1d(
        pool[np.argsort(-scores[pool])[:_REVIEW_CANDIDATES]],
        pool[np.argsort(-novelty[pool].max(axis=1))[: review.LENGTH]],
    )
    features = trained.state.scaling.apply(trained.values[rows])
    appetite = review.FOLLOWING if (trained.labels == ANOMALY).any() else review.EXPLORING
    return rows[review.review_order(scores[rows], novelty[rows], found[rows], features, appetite)]
