"""Names for the arrays that pass between packages."""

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
