"""The DADS paper's annthyroid set, over HTTP."""

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from benchmarks.tabular.datasets import USUAL, split
from models.arrays import ANOMALY
from tests.samples import Detector


def auc_pr(api, data, seed):
    parts, detector = split(data, "annthyroid", seed), Detector(api)
    detector.post("/records", pl.DataFrame(parts.values[parts.labels != ANOMALY]))
    detector.post("/anomalies", pl.DataFrame(parts.values[parts.labels == ANOMALY]))
    detector.train(seed=seed)
    return average_precision_score(
        parts.test_classes != USUAL, detector.scores(pl.DataFrame(parts.test_values))
    )


def test_annthyroid_scores_as_well_as_the_paper(api, shared_data):
    assert np.mean([auc_pr(api, shared_data, seed) for seed in range(5)]) >= 0.78
