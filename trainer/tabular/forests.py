"""Each team's bagged trees, and what goes into their bags."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from models.arrays import ANOMALY, NORMAL, Flags, Floats, Indices, Labels
from trainer.companions.trees import Bag, BaggedTrees
from trainer.export import graphs
from trainer.export.forest import Tree, forest_graph
from trainer.tabular.sample import Teams
from trainer.tabular.suspects import Suspects
from trainer.tabular.view import View

_MOST_ANOMALIES = 200
_PROMOTED_PER_TREE = 10
_NORMALS_PER_TREE = 24
_DRAW_SIZES = (32, 512)
# Sizes the draws until there is an estimate of the hidden anomalies.
_ASSUMED_SHARE = 0.04


@dataclass(frozen=True)
class Recipe:
    """How to fill a tree's bag."""

    hidden_per_draw: float
    """Unlabeled rows are drawn until about this many hidden anomalies are among them."""
    draw_per_anomaly: int
    """At least this many are drawn for each anomaly in the bag."""
    promoted: float = 0.0
    """Suspects taken as anomalies, as a multiple of the estimate of hidden ones."""
    set_aside: float = 0.0
    """Suspects kept out of the draw, likewise."""
    features_only: bool = False
    """Whether the tree reads only the user's columns, and not the rest of the view."""


class Forests:
    def __init__(
        self,
        view: View,
        labels: Labels,
        teams: Teams,
        suspects: Suspects,
        recipes: Sequence[Recipe],
        trees_per_team: int,
        rng: np.random.Generator,
    ) -> None:
        count = math.ceil(trees_per_team / len(recipes))

        def grow(seen: Flags, recipe: Recipe) -> BaggedTrees:
            bags = _bags(labels, seen, suspects, recipe, count, rng)
            if recipe.features_only:
                return BaggedTrees(view.rows, bags, rng, 0.5, np.arange(view.features))
            return BaggedTrees(view.rows, bags, rng, 0.3, view.tree_columns)

        self._forests = [grow(seen, recipe) for seen in teams.seen for recipe in recipes]
        self._teams = len(teams.seen)

    def votes(self, rows: Floats) -> Floats:
        """[teams, rows]: the share of each team's trees that vote "anomaly"."""
        trees = self._trees(weight=self._teams)
        team = np.arange(self._teams).repeat(len(trees) // self._teams)
        return graphs.evaluate(forest_graph(trees, outputs=team), rows).T

    def graph(self, weight: float) -> onnx.ModelProto:
        """The view -> `weight` times the mean vote of all teams."""
        return forest_graph(self._trees(weight))

    def _trees(self, weight: float) -> list[Tree]:
        """Trees whose sum is `weight` times the mean vote."""
        share = weight / len(self._forests)
        return [tree for forest in self._forests for tree in forest.trees(share)]


def _bags(
    labels: Labels,
    seen: Flags,
    suspects: Suspects,
    recipe: Recipe,
    count: int,
    rng: np.random.Generator,
) -> Iterator[Bag]:
    def draw(rows: Indices, most: int) -> Indices:
        return rng.choice(rows, min(most, len(rows)), replace=False)

    anomalies, normals = (np.flatnonzero(seen & (labels == each)) for each in (ANOMALY, NORMAL))
    promoted = suspects.top(recipe.promoted)
    promoted = promoted[seen[promoted]]
    pool = np.flatnonzero(seen & (labels != ANOMALY))
    pool = pool[~np.isin(pool, suspects.top(recipe.set_aside))]
    least = int(np.clip(recipe.hidden_per_draw / (suspects.share or _ASSUMED_SHARE), *_DRAW_SIZES))
    for _ in range(count):
        anomalous = np.append(draw(anomalies, _MOST_ANOMALIES), draw(promoted, _PROMOTED_PER_TREE))
        size = min(max(least, recipe.draw_per_anomaly * len(anomalous)), (len(pool) + 1) // 2)
        # Labeled normals are mostly past false alarms, which a small draw would miss.
        yield anomalous, np.union1d(draw(pool, size), draw(normals, _NORMALS_PER_TREE))
