"""Revision 0001 labeled ids, and had an entry for every point that a label column marked."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from models.arrays import UNLABELED
from models.history.labels import as_entries, carried_by
from models.history.rows import Origin

OLD_LOG = {
    "id": pl.Int64,
    "upload_id": pl.Int64,
    "record_id": pl.String,
    "series": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "label": pl.Int8,
    "author": pl.String,
    "created_at": pl.Object,
}


def convert_labels(log: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """`log` has each entry's `rank`. Those for a record that no longer exists are left behind."""
    log = log.with_columns(
        pl.col("start", "end").fill_null(0),
        pl.col("created_at").cast(pl.Datetime("us", "UTC")),
        key=pl.coalesce("record_id", "series"),
        change="rank",
    )
    own_row: dict[str, Any] = {
        "left_on": ["upload_id", "key", "start"],
        "right_on": ["upload", "key", "time"],
    }
    carried = log.join(rows, how="semi", **own_row)
    by_hand = log.join(carried, on="id", how="anti").with_columns(upload_id=None)
    ranges = by_hand.filter(pl.col("record_id").is_null())
    parts = [
        *_of_uploads(carried, rows),
        ranges,
        _of_records(by_hand.drop_nulls("record_id"), rows),
    ]
    return pl.concat([as_entries(part, id=None) for part in parts]).sort(
        "rank", maintain_order=True
    )


def _of_uploads(log: pl.DataFrame, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    by_upload = rows.filter(pl.col("upload").is_in(log["upload_id"].implode())).partition_by(
        "upload", as_dict=True
    )
    for upload, given in log.partition_by("upload_id", as_dict=True).items():
        last = (
            given.sort("id")
            .select("key", "label", time="start")
            .unique(["key", "time"], keep="last")
        )
        own = by_upload[upload].join(last, on=["key", "time"], how="left", maintain_order="left")
        shared = given.select("rank", "change", "upload_id", "author", "created_at").row(
            0, named=True
        )
        yield as_entries(carried_by(own, own["label"].fill_null(UNLABELED).to_numpy()), **shared)


def _of_records(log: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each goes to the latest row that its id had by then; a clearing, to a lasting one."""
    clears = pl.col("label") == UNLABELED
    log = log.filter(pl.col("id") >= pl.when(clears).then("id").max().over("key").fill_null(0))
    preferred = clears & (pl.col("origin") != Origin.KEPT), pl.col("row") < pl.col("rank"), "row"
    pairs = log.join(rows, on="key").sort(preferred).unique("id", keep="last")
    return pairs.with_columns(first_row="row", last_row="row")
