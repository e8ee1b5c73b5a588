"""The arrays that pass between packages."""

import base64
import io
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


def array_to_text(array: NDArray[Any]) -> str:
    """For JSON, in which a fleet's baselines would be many times as large and slow as lists."""
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return base64.b64encode(buffer.getbuffer()).decode()


def array_from_text(kind: type, text: str) -> NDArray[Any]:
    return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
