"""What names a stored row: a `record_id`, or a `series` and a `time`."""

import polars as pl

from models.arrays import UNLABELED, Labels
from models.table.reader import Reader
from store.detectors import Detector


def read_row_keys(reader: Reader, detector: Detector) -> pl.DataFrame | None:
    detector.kind.require_key_columns(reader, detector.settings)
    return detector.kind.read_keys(reader)


def numbered_keys(upload_id: int, rows: int) -> pl.DataFrame:
    return pl.select(record_id=pl.format("{}-{}", pl.lit(upload_id), pl.int_range(1, rows + 1)))


def labels_for(keys: pl.DataFrame, given: Labels) -> pl.DataFrame:
    """The labeled rows, as the label log takes them."""
    rows = keys.with_columns(label=given).filter(pl.col("label") != UNLABELED)
    return rows.select("series", "label", start="time", end="time") if "time" in rows else rows
