"""Isolation Forest: the paper's UNSUP(s), and the first guess at what is unusual."""

import numpy as np
from sklearn.ensemble import IsolationForest

from models.arrays import Floats


def isolation_scores(features: Floats, rng: np.random.Generator) -> Floats:
    """In [0, 1] for each row; higher is easier to isolate."""
    forest = IsolationForest(random_state=rng.integers(2**32)).fit(features)
    return -forest.score_samples(features)
