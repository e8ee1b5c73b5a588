"""Bagged extra trees: labeled anomalies against small random draws of the unlabeled pool.

A small draw seldom holds one of the pool's hidden anomalies, so these hardly mislead the vote.
"""

from collections.abc import Iterable

import numpy as np
import onnx
import sklearn
from sklearn.tree import ExtraTreeRegressor

from models.arrays import Floats, Indices
from trainer.export.forest import Tree, forest_graph

# The rows that one tree takes as anomalous, and those that it takes as usual.
Bag = tuple[Indices, Indices]


class BaggedTrees:
    """One fully grown extra tree per bag. The score is the share that vote "anomaly"."""

    def __init__(
        self,
        features: Floats,
        bags: Iterable[Bag],
        rng: np.random.Generator,
        max_features: float = 0.5,
        columns: Indices | None = None,
    ) -> None:
        """Splits are drawn from `columns`, so a column listed twice is tried twice as often."""
        self._columns = np.arange(features.shape[1]) if columns is None else columns
        random_state = np.random.RandomState(rng.integers(2**32))
        self._trees = []
        # The trees are so small that checking their arguments would be most of the work.
        with sklearn.config_context(skip_parameter_validation=True):
            for anomalous, usual in bags:
                rows = self._chosen_columns(features[np.concatenate([anomalous, usual])])
                target = np.repeat([1.0, 0.0], [len(anomalous), len(usual)])
                tree = ExtraTreeRegressor(max_features=max_features, random_state=random_state)
                self._trees.append(tree.fit(rows, target, check_input=False))

    def votes(self, features: Floats) -> Floats:
        """[trees, rows]: 1 where a tree votes "anomaly"."""
        rows = self._chosen_columns(features)
        return np.stack([tree.tree_.predict(rows).ravel() for tree in self._trees])

    def trees(self, weight: float = 1.0) -> list[Tree]:
        """Trees whose sum is `weight` times the mean vote."""
        share = weight / len(self._trees)
        trees = [Tree.from_sklearn(tree, share * tree.tree_.value.ravel()) for tree in self._trees]
        return [tree._replace(column=self._columns[tree.column.clip(0)]) for tree in trees]

    def graph(self, weight: float = 1.0) -> onnx.ModelProto:
        """[rows, columns] -> `weight` times the mean vote, [rows, 1]."""
        return forest_graph(self.trees(weight))

    def _chosen_columns(self, features: Floats) -> Floats:
        return np.ascontiguousarray(features.take(self._columns, axis=1), dtype=np.float32)
