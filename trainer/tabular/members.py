"""Trains the members of the blend. Each stage hands the next a cleaner idea of what is usual."""

from dataclasses import dataclass

import numpy as np
import onnx

from models.arrays import ANOMALY, NORMAL, UNLABELED, Flags, Floats, Indices, Labels
from models.tabular.options import DadsOptions
from trainer.companions.isolation import isolation_scores
from trainer.companions.novelty import NEAREST
from trainer.export import graphs
from trainer.fit import Progress
from trainer.rl.dads.sac import train_policy
from trainer.tabular.forests import FINAL, SCOUTING, Forests
from trainer.tabular.sample import Teams
from trainer.tabular.suspects import Suspects
from trainer.tabular.view import View

_ISOLATION_WEIGHT = 0.25
# At least this share of the pool is kept out of the rows that novelty is measured against.
_DOUBTED = 0.04
_NORMAL_PROTOTYPES = 128
_STAND_IN_SHARE = 0.01


@dataclass(frozen=True)
class Members:
    teams: Teams
    view: View
    policy: onnx.ModelProto
    """The view -> each agent's mean action and log spread, in turn."""
    actions: Floats
    """[teams, rows]"""
    found: Flags
    """The rows that any agent's search took for anomalies."""
    forests: Forests


def train_members(
    features: Floats,
    labels: Labels,
    options: DadsOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Members:
    isolation = isolation_scores(features, rng)
    isolated = Suspects(Suspects.by(isolation, labels).ranked, share=0.0)
    view = View.fit(features, _usual(labels, isolated), rng)
    if not (labels == ANOMALY).any():
        labels = _with_stand_ins(labels, isolation, view)
    teams = Teams.deal(labels, options.agents)
    progress(0.1)

    def standardised(scores: Floats) -> Floats:
        return scores / scores[labels != ANOMALY].std().clip(1e-3)

    def suspects_by(scores: Floats) -> Suspects:
        return Suspects.by(scores, labels) if options.search else isolated

    scouts = Forests(view, labels, teams, isolated, SCOUTING, options.trees, rng)
    rough = standardised(teams.held_out(scouts.votes)) + _ISOLATION_WEIGHT * standardised(isolation)
    suspects = suspects_by(rough)
    view = View.fit(features, _usual(labels, suspects), rng)
    progress(0.2)

    policy = train_policy(
        view.rows.take(view.policy_columns, axis=1),
        labels,
        teams.seen,
        isolation,
        suspects.share,
        options,
        rng,
        lambda done: progress(0.2 + 0.7 * done),
    )
    graph = graphs.chain(graphs.leading_columns(len(view.policy_columns)), policy.actors.graph())
    actions = graphs.evaluate(graph, view.rows)[:, ::2].T

    suspects = suspects_by(rough + standardised(teams.held_out(actions)))
    forests = Forests(view, labels, teams, suspects, FINAL, options.trees, rng)
    return Members(teams, view, graph, actions, policy.found.max(axis=0), forests)


def _usual(labels: Labels, suspects: Suspects) -> Indices:
    """The rows to measure novelty against. Confirmed normals lead, to become prototypes."""
    leading = np.flatnonzero(labels == NORMAL)[:_NORMAL_PROTOTYPES]
    skipped = np.append(leading, suspects.top(1.3, at_least=_DOUBTED))
    return np.append(leading, np.setdiff1d(np.flatnonzero(labels != ANOMALY), skipped))


def _with_stand_ins(labels: Labels, isolation: Floats, view: View) -> Labels:
    """With no labeled anomaly, the strangest rows stand in for them."""
    nearest = view.rows[:, view.novelty_columns[NEAREST]]
    strangeness = isolation / isolation.std().clip(1e-3) + nearest / nearest.std().clip(1e-3)
    ranked = np.lexsort([-strangeness, labels != UNLABELED])
    taught = labels.copy()
    taught[ranked[: max(2, int(_STAND_IN_SHARE * len(labels)))]] = ANOMALY
    return taught
