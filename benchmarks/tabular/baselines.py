"""The simple methods to beat. Each gives its scores for the test part."""

import numpy as np
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.tree import ExtraTreeClassifier

from benchmarks.tabular.datasets import Split
from models.arrays import ANOMALY, Floats
from models.table.scaling import Scaling

_TREES = 200


def isolation_forest(split: Split, seed: int) -> Floats:
    forest = IsolationForest(random_state=seed).fit(split.values[split.labels != ANOMALY])
    return -forest.score_samples(split.test_values)


def balanced_forest(split: Split, seed: int) -> Floats:
    forest = RandomForestClassifier(
        _TREES, class_weight="balanced_subsample", min_samples_leaf=10, random_state=seed
    )
    return forest.fit(split.values, split.labels).predict_proba(split.test_values)[:, 1]


def bagged_trees(split: Split, seed: int) -> Floats:
    """Written apart from the detector's own trees, so that tuning those cannot move this."""
    rng = np.random.default_rng(seed)
    scaling = Scaling.fit(split.values)
    features, test = scaling.apply(split.values), scaling.apply(split.test_values)
    anomalies, pool = (np.flatnonzero((split.labels == ANOMALY) == each) for each in (True, False))
    draw = min(len(pool) // 4, max(64, 3 * len(anomalies)))
    votes = np.zeros(len(test))
    for _ in range(_TREES):
        rows = np.concatenate([anomalies, rng.choice(pool, draw, replace=False)])
        tree = ExtraTreeClassifier(max_features=0.5, random_state=rng.integers(2**32))
        votes += tree.fit(features[rows], split.labels[rows]).predict(test)
    return votes / _TREES
