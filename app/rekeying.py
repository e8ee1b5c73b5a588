"""Give stored rows other keys, and take their labels along."""

import polars as pl
import sqlalchemy as sa

from app.row_keys import labels_for
from models.arrays import UNLABELED
from models.errors import BadInput
from store import labels, versions
from store.detectors import Detector


def follow_new_keys(
    connection: sa.Connection, detector: Detector, before: pl.DataFrame, keys: pl.DataFrame
) -> None:
    """`before` is the catalog under the old keys; `keys` has every uploaded row's new one."""
    _refuse_merging(before["position"].count(), keys)
    log = {row.id: row._asdict() for row in labels.whole_log(connection, detector.id)}
    labeled = before.filter(pl.col("label") != UNLABELED).sort("label_id")
    uploaded = labeled.filter(pl.col("position").is_not_null())
    new_keys = labels_for(keys[uploaded["position"]], uploaded["label"].to_numpy()).to_dicts()
    moved = [log[each] | key for each, key in zip(uploaded["label_id"], new_keys, strict=True)]
    # Live records and streamed points keep their keys.
    live = labeled.filter(pl.col("position").is_null())["label_id"].unique()
    rows = sorted([*moved, *(log[each] for each in live)], key=lambda row: row["id"])
    labels.rewrite_log(connection, detector.id, rows)
    versions.forget_candidates(connection, detector.id)


def _refuse_merging(records: int, keys: pl.DataFrame) -> None:
    if (hidden := records - keys.n_unique()) > 0.01 * records:
        shared = "a series and a timestamp" if "time" in keys else "an id"
        raise BadInput(
            f"With this change, {hidden:,} rows would share {shared} with another, and be lost."
        )
