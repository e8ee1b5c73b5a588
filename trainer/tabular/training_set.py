"""What the members learn from: a sample of the rows, dealt to teams, with a first ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import ANOMALY, NORMAL, UNLABELED, Floats, Indices, Labels
from models.tabular.options import DadsOptions
from trainer.companions.isolation import isolation_scores
from trainer.companions.novelty import NEAREST
from trainer.fit import Progress
from trainer.members import Member
from trainer.tabular.forests import Forests, Recipe
from trainer.tabular.sample import Teams
from trainer.tabular.suspects import Suspects
from trainer.tabular.view import View

# Throwaway trees, grown only to rank the unlabeled rows.
_SCOUTS = [Recipe(1.3, 2), Recipe(2.6, 3)]
_ISOLATION_WEIGHT = 0.25
# At least this share of the unlabeled rows is kept out of those that novelty is measured against.
_LEAST_SUSPECTED = 0.04
_NORMAL_PROTOTYPES = 128
_STAND_IN_SHARE = 0.01


@dataclass(frozen=True)
class TrainingSet:
    view: View
    labels: Labels
    """With stand-ins for anomalies, unless `has_labeled_anomaly`."""
    has_labeled_anomaly: bool
    teams: Teams
    isolation: Floats
    """Each row's Isolation Forest score."""
    rough_scores: Floats
    """From the scouts and Isolation Forest."""
    suspects: Suspects
    options: DadsOptions
    rng: np.random.Generator

    @classmethod
    def prepare(
        cls,
        features: Floats,
        labels: Labels,
        options: DadsOptions,
        rng: np.random.Generator,
        progress: Progress,
    ) -> TrainingSet:
        isolation = isolation_scores(features, rng)
        suspects = Suspects(Suspects.by(isolation, labels).ranked, share=0.0)
        view = View.fit(features, _usual(labels, suspects), rng)
        if not (labeled := bool((labels == ANOMALY).any())):
            labels = _with_stand_ins(labels, isolation, view)
        teams = Teams.deal(labels, options.agents)
        progress(0.5)

        scouts = Forests(view, labels, teams, suspects, _SCOUTS, options.trees, rng)
        rough = _standardised(teams.held_out(scouts.votes(view.rows)), labels)
        rough += _ISOLATION_WEIGHT * _standardised(isolation, labels)
        if options.search:
            suspects = Suspects.by(rough, labels)
        # Hidden anomalies make their like look usual, so novelty is measured again without them.
        view = View.fit(features, _usual(labels, suspects), rng)
        progress(1.0)
        return cls(view, labels, labeled, teams, isolation, rough, suspects, options, rng)

    def held_out(self, member: Member[TrainingSet]) -> Floats:
        """The member's score for each row, from the teams that never saw it."""
        return self.teams.held_out(member.scores(self.view.rows))

    def suspects_with(self, members: Sequence[Member[TrainingSet]]) -> Suspects:
        """The suspects, ranked again with the help of these members."""
        if not self.options.search:
            return self.suspects
        added = sum(_standardised(self.held_out(member), self.labels) for member in members)
        return Suspects.by(self.rough_scores + added, self.labels)


def _standardised(scores: Floats, labels: Labels) -> Floats:
    return scores / scores[labels != ANOMALY].std().clip(1e-3)


def _usual(labels: Labels, suspects: Suspects) -> Indices:
    """The rows to measure novelty against. Labeled normals come first, to become prototypes."""
    leading = np.flatnonzero(labels == NORMAL)[:_NORMAL_PROTOTYPES]
    skipped = np.append(leading, suspects.top(1.3, at_least=_LEAST_SUSPECTED))
    return np.append(leading, np.setdiff1d(np.flatnonzero(labels != ANOMALY), skipped))


def _with_stand_ins(labels: Labels, isolation: Floats, view: View) -> Labels:
    """With no labeled anomaly, the strangest rows stand in for them."""
    nearest = view.rows[:, view.novelty_columns[NEAREST]]
    strangeness = isolation / isolation.std().clip(1e-3) + nearest / nearest.std().clip(1e-3)
    ranked = np.lexsort([-strangeness, labels != UNLABELED])
    taught = labels.copy()
    taught[ranked[: max(2, int(_STAND_IN_SHARE * len(labels)))]] = ANOMALY
    return taught
