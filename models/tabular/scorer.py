"""Scores tabular records with a trained graph."""

from typing import ClassVar

import msgspec
import numpy as np

from models.arrays import Floats
from models.checkpoint.runtime import Runtime
from models.table.scaling import Scaling

# Bounds the float64 copy that scaling makes.
_BLOCK_CELLS = 2**18


class TabularState(msgspec.Struct, tag="tabular"):
    kind: ClassVar[str] = "tabular"

    scaling: Scaling


class TabularScorer:
    def __init__(self, state: TabularState, graph: bytes) -> None:
        self._scaling = state.scaling
        self._runtime = Runtime(graph)
        self._block_rows = max(1, _BLOCK_CELLS // len(state.scaling.centre))

    def raw(self, values: Floats) -> Floats:
        """A finite score for each of [rows, features] in the user's units, with NaN for gaps."""
        scores = np.empty(len(values))
        for start in range(0, len(values), self._block_rows):
            block = slice(start, start + self._block_rows)
            scores[block] = self._runtime.run_rows(self._scaling.apply(values[block]))[:, 0]
        return scores
