"""What names a stored row: a `record_id`, or a `series` and a `time`."""

import polars as pl

from models.arrays import UNLABELED, Labels
from models.errors import BadInput, listed, quoted
from models.table.reader import Reader
from models.table.schema import Role, with_role
from store.detectors import Detector


def read_row_keys(reader: Reader, detector: Detector) -> pl.DataFrame | None:
    """None for a table without an id column, whose rows are numbered instead."""
    settings = detector.settings
    wanted: dict[Role, str | None] = (
        {"timestamp": settings.timestamp_column, "series": settings.series_column}
        if detector.is_series
        else {"id": settings.id_column}
    )
    for role, name in wanted.items():
        column = with_role(reader.columns, role)
        if name and (column is None or column.name not in reader.names):
            raise BadInput(
                f"The table has no column {quoted(name)}, only {listed(reader.table.names)}. "
                f"Add it, or change the detector's {role}_column."
            )
    if detector.is_series:
        return reader.points()
    id_column = with_role(reader.columns, "id")
    return reader.keys(id_column).to_frame("record_id") if id_column else None


def numbered_keys(upload_id: int, rows: int) -> pl.DataFrame:
    return pl.select(record_id=pl.format("{}-{}", pl.lit(upload_id), pl.int_range(1, rows + 1)))


def labels_for(keys: pl.DataFrame, given: Labels) -> pl.DataFrame:
    """The labeled rows, as the label log takes them."""
    rows = keys.with_columns(label=given).filter(pl.col("label") != UNLABELED)
    return rows.select("series", "label", start="time", end="time") if "time" in rows else rows
