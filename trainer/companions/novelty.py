"""How far a record lies from the usual ones, in four measures that need no labels."""

import numpy as np
import onnx
from sklearn.utils.extmath import randomized_svd

from models.arrays import Floats
from trainer.export import graphs

NEAREST, NEAREST_WHITENED, MAHALANOBIS, CENTRE = MEASURES = range(4)

_AXES = 64
_PROTOTYPES = 512
_PROTOTYPE_CELLS = 2**17
# The share of the mean variance that is added to each axis, so a flat one does not blow up.
_RIDGE = 0.01
# Squared distances below this share of their usual size all count as about equally near.
_FLOOR = 0.003

# Gemm leaves out each row's own squared length, which `mix` adds back.
_DISTANCES = """
    centred = Sub(input, mean)
    whitened = MatMul(centred, axes)
    to_each = Gemm(centred, prototypes, prototype_lengths)
    to_each_whitened = Gemm(whitened, whitened_prototypes, whitened_prototype_lengths)
    nearest = ReduceMin(to_each, last_axis)
    nearest_whitened = ReduceMin(to_each_whitened, last_axis)
    length = ReduceSumSquare(centred, last_axis)
    squares = Mul(whitened, whitened)
    terms = Concat<axis = 1>(nearest, nearest_whitened, length, squares)
    mixed = MatMul(terms, mix)
    distances = Relu(mixed)
    floored = Add(distances, floor)
    measures = Log(floored)
    output = Concat<axis = 1>(measures, whitened)
"""


def novelty_graph(usual: Floats, rng: np.random.Generator) -> onnx.ModelProto:
    """[rows, columns] -> the `MEASURES` as logarithms, then the whitened principal components.

    `usual` is in random order: its first rows become the prototypes.
    """
    rows, columns = usual.shape
    mean = usual.mean(axis=0)
    centred = usual - mean
    rank = min(_AXES, rows, columns)
    _, singular, directions = randomized_svd(
        centred, rank, n_iter=2, random_state=rng.integers(2**32)
    )
    total = max(float(np.square(centred).sum()) / rows, 1e-6)
    ridge = _RIDGE * total / columns
    variance = singular**2 / rows + ridge
    axes = directions.T / np.sqrt(variance)
    # In a wide table, what the axes miss is taken as spread evenly over the other directions.
    missed = max(total - float(singular @ singular) / rows, 0)
    precision = 1 / (missed / (columns - rank) + ridge) if columns > rank else 0

    mix = np.zeros((3 + rank, len(MEASURES)))
    nearest, nearest_whitened, length, squares = mix[0], mix[1], mix[2], mix[3:].T
    nearest[NEAREST] = length[NEAREST] = length[CENTRE] = 1 / total
    nearest_whitened[NEAREST_WHITENED] = squares[NEAREST_WHITENED] = 1 / rank
    length[MAHALANOBIS] = precision / columns
    squares[MAHALANOBIS] = (1 - precision * variance) / columns

    prototypes = centred[: min(_PROTOTYPES, max(_PROTOTYPE_CELLS // columns, 32))]
    whitened = prototypes @ axes
    return graphs.from_text(
        _DISTANCES,
        mean=mean,
        axes=axes,
        prototypes=-2 * prototypes.T,
        prototype_lengths=np.square(prototypes).sum(axis=1),
        whitened_prototypes=-2 * whitened.T,
        whitened_prototype_lengths=np.square(whitened).sum(axis=1),
        last_axis=[1],
        mix=mix,
        floor=_FLOOR,
    )
