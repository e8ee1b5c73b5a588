"""Decision trees as one ONNX operator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models.arrays import Floats, Indices
from trainer.export.graphs import INPUT, OUTPUT, from_nodes


class Tree(NamedTuple):
    """One entry per node, the root first. A row goes left if `row[column] <= threshold`."""

    column: Indices
    threshold: Floats
    left: Indices
    """Negative at a leaf."""
    right: Indices
    value: Floats
    """What a leaf adds to the score."""

    @classmethod
    def from_sklearn(cls, fitted: Any, value: Floats) -> Tree:
        tree = fitted.tree_
        return cls(tree.feature, tree.threshold, tree.children_left, tree.children_right, value)


def forest_graph(trees: Sequence[Tree], outputs: Indices | None = None) -> onnx.ModelProto:
    """[rows, columns] -> the sum of the trees, [rows, 1].

    With `outputs`, each tree adds to the output column that it names.
    """
    trees = [_with_a_split(tree) for tree in trees]
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    column, threshold, left, right, value = (np.concatenate(f) for f in zip(*trees, strict=True))
    output = np.repeat(np.zeros(len(trees), int) if outputs is None else outputs, sizes)

    # The operator numbers splits and leaves separately.
    leaf = left < 0
    split = ~leaf
    number = np.where(leaf, leaf.cumsum(), split.cumsum()) - 1
    left, right = ((child + np.repeat(roots, sizes))[split] for child in (left, right))
    node = helper.make_node(
        "TreeEnsemble",
        [INPUT],
        [OUTPUT],
        domain="ai.onnx.ml",
        n_targets=int(output.max()) + 1,
        tree_roots=number[roots].tolist(),
        nodes_modes=numpy_helper.from_array(np.zeros(split.sum(), np.uint8)),  # 0 is "<="
        nodes_splits=numpy_helper.from_array(_rounded_down(threshold[split])),
        leaf_weights=numpy_helper.from_array(value[leaf].astype(np.float32)),
    )
    lists = {
        "nodes_featureids": column[split],
        "nodes_truenodeids": number[left],
        "nodes_trueleafs": leaf[left],
        "nodes_falsenodeids": number[right],
        "nodes_falseleafs": leaf[right],
        "leaf_targetids": output[leaf],
    }
    for name, entries in lists.items():
        # `make_node` would check the type of every entry, which takes longer than growing trees.
        node.attribute.add(
            name=name, type=onnx.AttributeProto.INTS, ints=entries.astype(int).tolist()
        )
    return from_nodes([node])


def _with_a_split(tree: Tree) -> Tree:
    """The operator has no form for a tree that is a single leaf."""
    if len(tree.left) > 1:
        return tree
    children = np.array([1, -1, -1]), np.array([2, -1, -1])
    return Tree(np.zeros(3, int), np.zeros(3), *children, tree.value.repeat(3))


def _rounded_down(thresholds: Floats) -> Floats:
    """The float32 thresholds that send every float32 value the same way as these."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
