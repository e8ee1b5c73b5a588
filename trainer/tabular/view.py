"""What the members see of a record: its features, its novelty, and a whitened copy."""

from dataclasses import dataclass

import numpy as np
import onnx

from models.arrays import Floats, Indices
from trainer.companions.novelty import MEASURES, novelty_graph
from trainer.export import graphs

_FITTED_ROWS = 3000
_FOLDS = 5
# With fewer rows for each column, principal components mostly fit noise.
_ROWS_PER_COLUMN = 4
_NOVELTY_SPREAD = 0.6


@dataclass(frozen=True)
class View:
    graph: onnx.ModelProto
    """Features -> the view."""
    rows: Floats
    """The view of the training rows: [rows, features + measures + components]."""
    features: int
    novelty_scale: Floats
    """What each measure was multiplied by."""

    @classmethod
    def fit(cls, features: Floats, usual: Indices, rng: np.random.Generator) -> View:
        """Measures novelty against the rows `usual`, of which the first become prototypes."""
        usual = usual[:_FITTED_ROWS]
        novelty = novelty_graph(features[usual], rng)
        added = graphs.evaluate(novelty, features)
        # A row is at distance 0 from itself, so the fitted rows are measured against the others.
        for fold in range(min(_FOLDS, len(usual)) if len(usual) > 1 else 0):
            held = slice(fold, None, _FOLDS)
            without = novelty_graph(features[np.delete(usual, held)], rng)
            measured = graphs.evaluate(without, features[usual[held]])
            added[usual[held], : len(MEASURES)] = measured[:, MEASURES]

        long_enough = len(usual) >= _ROWS_PER_COLUMN * features.shape[1]
        kept = added.shape[1] if long_enough else len(MEASURES)
        scale = _NOVELTY_SPREAD / added[usual].std(axis=0).clip(0.01)
        weight = np.diag(scale)[:, :kept]
        standardise = graphs.linear(weight, -added[usual].mean(axis=0) @ weight)
        graph = graphs.side_by_side(
            graphs.from_text("output = Identity(input)"), graphs.chain(novelty, standardise)
        )
        rows = np.hstack([features, graphs.evaluate(standardise, added)])
        return cls(graph, rows, features.shape[1], scale[MEASURES])

    @property
    def novelty_columns(self) -> Indices:
        return self.features + np.array(MEASURES)

    @property
    def policy_columns(self) -> Indices:
        return np.arange(self.features + len(MEASURES))

    @property
    def tree_columns(self) -> Indices:
        """Repeats keep the user's columns and the four measures from being crowded out."""
        measures = np.tile(self.novelty_columns, max(self.features // 8 - 1, 0))
        return np.concatenate([np.arange(self.rows.shape[1]), np.arange(self.features), measures])
