import numpy as np

from models.arrays import ANOMALY, Floats, Labels
from trainer.tabular.suspects import hidden_share


def usual_and_threshold(
    scores: Floats, labels: Labels, rng: np.random.Generator
) -> tuple[Floats, float]:
    pool = np.sort(scores[labels != ANOMALY])
    share = hidden_share(scores, labels)
    return pool[: len(pool) - int(0.8 * share * len(pool))], float(
        np.quantile(pool, 1 - (share or 0.01))
    )
