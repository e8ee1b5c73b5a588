"""A job on a table."""

from dataclasses import replace

import numpy as np
import polars as pl

from models.arrays import UNLABELED, Flags, Floats, Indices
from models.history.rows import ROWS
from models.history.snapshot import Snapshot
from models.monitoring.profile import Profile
from models.options import TrainingOptions
from models.tabular.model import TabularModel
from trainer import tabular
from trainer.fit import Progress
from trainer.pipeline.dataset import prepare
from trainer.pipeline.training import Find, Fitted, Training

_MOST_PROFILED = 200_000
# A labeled record with more unlabeled twins than this is just a common combination of values.
_MOST_TWINS = 3


class TabularTraining(Training[TabularModel]):
    def __init__(self, snapshot: Snapshot) -> None:
        dataset = prepare(replace(snapshot, rows=snapshot.rows.sort("row")), gaps_give_away=True)
        twins = _twins(dataset.hashes, dataset.rows["label"])
        self.dataset = dataset.only(~twins) if twins.any() else dataset

    def fit(self, options: TrainingOptions, progress: Progress) -> Fitted:
        dataset = self.dataset
        fit = tabular.fit(
            dataset.features.expand(dataset.values),
            dataset.labels,
            seed=options.seed,
            policy_only=options.policy_only,
            options=options.dads,
            progress=progress,
        )
        usual = dataset.usual[:: 1 + len(dataset.usual) // _MOST_PROFILED]
        columns = zip(dataset.features.encodings, dataset.values.T, strict=True)
        profiles = [Profile.fit(encoding, values[usual]) for encoding, values in columns]
        return Fitted(fit, np.arange(len(dataset.labels)), profiles)

    def to_review(self, model: TabularModel, picks: Indices, scores: Floats) -> list[Find]:
        dataset = self.dataset
        # Of records with the very same values, one is enough.
        picks = np.array(list({dataset.values[row].tobytes(): row for row in picks}.values()), int)
        rows, served = dataset.rows[picks], model.score_values(dataset.values[picks]).tolist()
        records = dataset.source.records(rows["position"].to_numpy())
        keys = rows.select(ROWS.names()).to_dicts()
        return [
            key | {"score": score, "record": record}
            for key, score, record in zip(keys, served, records, strict=True)
        ]

    def scores_of(self, other: TabularModel, wanted: Flags) -> Floats:
        return other.score_values(self.dataset.only(wanted).values_for(other.manifest))


def _twins(hashes: pl.Series, labels: pl.Series) -> Flags:
    """Unlabeled copies of labeled records: the label speaks for them."""
    rows = pl.DataFrame({"hash": hashes, "labeled": labels != UNLABELED})
    copies = pl.col("labeled").sum().over("hash")
    few = pl.len().over("hash") <= (1 + _MOST_TWINS) * copies
    return rows.select(~pl.col("labeled") & few).to_series().to_numpy()
