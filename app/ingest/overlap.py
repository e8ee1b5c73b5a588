"""What an upload does to rows that are stored under the same keys."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.errors import BadInput, Notice
from models.series.timeline import MANY_REPEATS
from models.table.batch import read_values
from models.table.features import Encoding, Features
from models.table.reader import Reader
from models.table.schema import features_of
from store import catalog, history
from store.detectors import Detector

_COMPARED_POINTS, _COMPARED_COLUMNS = 500, 20


def check_overlap(
    connection: sa.Connection,
    detector: Detector,
    reader: Reader,
    keys: pl.DataFrame,
    *,
    may_differ: bool,
) -> list[Notice]:
    stored = catalog.uploaded(connection, detector)
    shared = keys.with_row_index().join(stored, on=keys.columns, how="semi", maintain_order="left")
    if shared.is_empty():
        return []
    many = detector.is_series and len(shared) > max(5, MANY_REPEATS * len(keys))
    if many and not may_differ and _mostly_other_values(connection, detector, reader, shared):
        raise BadInput(
            f"{len(shared):,} rows repeat stored timestamps with other values, first in row "
            f"{shared['index'][0] + 1}. If they come from another machine, add a column that names "
            "it and set series_column. If they correct an upload, delete that one first."
        )
    what = "timestamp" if detector.is_series else "id"
    detail = f"{len(shared):,} rows have the {what} of a stored row, and replace it."
    return [Notice("replaced_rows", detail, shared["index"][0] + 1)]


def _mostly_other_values(
    connection: sa.Connection, detector: Detector, reader: Reader, shared: pl.DataFrame
) -> bool:
    numeric = [each for each in features_of(detector.columns) if each.type == "number"]
    features = Features([Encoding(each) for each in numeric[:_COMPARED_COLUMNS]])
    series = shared["series"][0]
    sample = shared.filter(series=series).sort("time").head(_COMPARED_POINTS)
    span = sample["time"][0], sample["time"][-1]
    times, values = history.read(connection, detector, features, series, span)
    old = values[np.searchsorted(times, sample["time"].to_numpy())]
    new = read_values(Reader(reader.table, reader.columns), features)[sample["index"].to_numpy()]
    differs = np.abs(new - old) > 1e-3 * np.abs(old)
    return bool(differs.any(axis=1).mean() > 0.5)
