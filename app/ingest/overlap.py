"""What an upload does to rows that are stored under the same keys."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.ingest.checking import Checked
from models.errors import BadInput, Notice
from models.series.timeline import MANY_REPEATS
from models.table.batch import read_values
from models.table.features import Encoding, Features
from models.table.reader import Reader
from models.table.schema import features_of
from store.history import reading

_COMPARED_POINTS, _COMPARED_COLUMNS = 500, 20


def check_overlap(
    connection: sa.Connection, checked: Checked, stored: pl.DataFrame, *, may_differ: bool
) -> list[Notice]:
    """`stored` is what is in force under the upload's keys."""
    if checked.keys is None or stored.is_empty():
        return []
    uploaded, kind = stored.filter(pl.col("upload") > 0), checked.detector.kind
    shared = checked.keys.with_row_index().join(uploaded, on=["key", "time"], maintain_order="left")
    if shared.is_empty():
        return []
    many = kind.has_series and len(shared) > max(5, MANY_REPEATS * len(checked.keys))
    if many and not may_differ and _mostly_other_values(connection, checked, shared):
        raise BadInput(
            f"{len(shared):,} rows repeat stored timestamps with other values, first in row "
            f"{shared['index'][0] + 1}. If they come from another machine, add a column that names "
            "it and set series_column. If they correct an upload, delete that one first."
        )
    detail = f"{len(shared):,} rows have the {kind.key_roles[0]} of a stored row, and replace it."
    return [Notice("replaced_rows", detail, shared["index"][0] + 1)]


def _mostly_other_values(connection: sa.Connection, checked: Checked, shared: pl.DataFrame) -> bool:
    detector, reader = checked.detector, checked.reader
    numeric = [each for each in features_of(detector.columns) if each.type == "number"]
    features = Features([Encoding(each) for each in numeric[:_COMPARED_COLUMNS]])
    sample = shared.filter(key=shared["key"][0]).sort("time").head(_COMPARED_POINTS)
    old = reading.values(connection, detector, features, sample)
    new = read_values(Reader(reader.table, reader.columns), features)[sample["index"].to_numpy()]
    differs = np.abs(new - old) > 1e-3 * np.abs(old)
    return bool(differs.any(axis=1).mean() > 0.5)
