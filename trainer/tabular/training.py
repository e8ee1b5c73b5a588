"""From a table and its labels to a trained detector."""

import numpy as np
import torch
from sklearn.ensemble import IsolationForest

from models.arrays import ANOMALY, UNLABELED, Floats, Labels
from models.dads_options import DadsOptions
from models.scaling import Scaling
from models.tabular import TabularScorer, TabularState
from trainer import export
from trainer.companions.trees import BaggedTrees, draw_usual
from trainer.dads.training import train
from trainer.fit import Fit, Progress
from trainer.networks import frozen_linear

_DEFAULTS = DadsOptions()


def fit(
    values: Floats,
    labels: Labels,
    *,
    seed: int = 0,
    policy_only: bool = False,
    options: DadsOptions = _DEFAULTS,
    progress: Progress = lambda share: None,
) -> Fit[TabularState]:
    rng = np.random.default_rng(seed)
    state = TabularState(Scaling.fit(values))
    features = state.scaling.apply(values)
    isolation = -IsolationForest(random_state=seed).fit(features).score_samples(features)
    taught = labels.copy()
    if not (labels == ANOMALY).any():
        taught[np.argsort(-isolation)[: 1 + len(labels) // 100]] = ANOMALY
    anomalies, pool = np.flatnonzero(taught == ANOMALY), np.flatnonzero(taught != ANOMALY)
    actor = train(features, np.tile(taught, (options.agents, 1)), isolation, options, rng, progress)
    bags = [(anomalies, draw_usual(pool, len(anomalies), rng)) for _ in range(100)]
    weight = torch.tensor([0.5 / options.agents, 0.0] * options.agents + [4.0 * (not policy_only)])
    members = export.side_by_side(
        export.from_torch(actor.merged(), torch.from_numpy(features[:2])),
        BaggedTrees(features, bags, rng).graph(),
    )
    blend = frozen_linear(weight[:, None], torch.zeros(1))
    graph = export.chain(members, export.from_torch(blend, torch.zeros(2, len(weight))))
    scores = TabularScorer(state, graph.SerializeToString()).raw(values)
    order = np.argsort(-scores)
    return Fit(
        graph=graph.SerializeToString(),
        state=state,
        held_out=scores,
        usual=scores[pool],
        threshold=float(np.quantile(scores[pool], 0.98)),
        review=order[labels[order] == UNLABELED][:500],
    )
