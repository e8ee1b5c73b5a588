"""The arrays that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]

# One of the three values below for each row.
Labels = NDArray[np.int8]
ANOMALY = 1
UNLABELED = 0
NORMAL = -1


def true_stretches(flags: Flags) -> Indices:
    """[stretches, 2]: where each stretch of true flags starts, and where it stops."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
