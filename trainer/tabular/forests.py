"""Each team's bagged trees, and what goes into their bags."""

from collections.abc import Iterator

import numpy as np

from models.arrays import ANOMALY, NORMAL, Flags, Indices, Labels
from trainer import export
from trainer.companions.forest import Tree, forest_graph
from trainer.companions.trees import Bag, BaggedTrees
from trainer.tabular.sample import Teams
from trainer.tabular.suspects import Suspects
from trainer.tabular.view import View

_SPLIT_CANDIDATES = 0.3
_MOST_ANOMALIES = 200
# Of the estimated hidden anomalies: the surest join the labeled ones, and more leave the pool.
_PROMOTED, _SET_ASIDE = 0.5, 1.2
_PROMOTED_PER_TREE = 10
_NORMALS_PER_TREE = 24
# The least pool rows for a tree, and how many for each of its anomalies; trees take turns.
_DRAWS = [(32, 2), (64, 3)]


class Forests:
    def __init__(
        self,
        view: View,
        labels: Labels,
        teams: Teams,
        suspects: Suspects,
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self._forests = [
            BaggedTrees(
                view.rows,
                _bags(labels, seen, suspects, size, rng),
                rng,
                _SPLIT_CANDIDATES,
                view.tree_columns,
            )
            for seen in teams.seen
        ]
        team = np.arange(len(self._forests)).repeat(size)
        by_team = forest_graph(self.trees(weight=len(self._forests)), outputs=team)
        self.votes = export.evaluate(by_team, view.rows).T
        """[teams, rows]"""

    def trees(self, weight: float) -> list[Tree]:
        """Trees whose sum is `weight` times the mean vote."""
        share = weight / len(self._forests)
        return [tree for forest in self._forests for tree in forest.trees(share)]


def _bags(
    labels: Labels, seen: Flags, suspects: Suspects, count: int, rng: np.random.Generator
) -> Iterator[Bag]:
    def draw(rows: Indices, most: int) -> Indices:
        return rng.choice(rows, min(most, len(rows)), replace=False)

    anomalies, normals = (np.flatnonzero(seen & (labels == each)) for each in (ANOMALY, NORMAL))
    promoted = np.intersect1d(suspects.top(_PROMOTED), np.flatnonzero(seen))
    pool = np.setdiff1d(np.flatnonzero(seen & (labels != ANOMALY)), suspects.top(_SET_ASIDE))
    for turn in range(count):
        anomalous = np.append(draw(anomalies, _MOST_ANOMALIES), draw(promoted, _PROMOTED_PER_TREE))
        least, ratio = _DRAWS[turn % len(_DRAWS)]
        usual = draw(pool, min(max(least, ratio * len(anomalous)), (len(pool) + 1) // 2))
        # Confirmed normals are mostly past false alarms, which a small draw would miss.
        yield anomalous, np.union1d(usual, draw(normals, _NORMALS_PER_TREE))
