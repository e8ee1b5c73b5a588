"""A stretch of one series, from its uploads and its stream together."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import Floats, Indices
from models.series.timeline import within
from models.table.batch import read_values
from models.table.cells import Table
from models.table.features import Features
from models.table.json_records import json_table
from models.table.reader import Reader
from store import catalog, points, uploads
from store.detectors import Detector


def read(
    connection: sa.Connection,
    detector: Detector,
    features: Features,
    series: str,
    span: tuple[int, int],
    before: int = 0,
) -> tuple[Indices, Floats]:
    """The times and values in `span`, and of `before` earlier points; oldest first."""
    columns = [encoding.column for encoding in features.encodings]

    def values_of(table: Table) -> Floats:
        return read_values(Reader(table, columns, strict=False), features)

    streamed = points.around(connection, detector.id, series, *span, before)
    times = [np.array([point.time for point in streamed], np.int64)]
    values = [values_of(json_table([point.record for point in streamed]))]
    places = _uploaded_around(connection, detector, series, span, before)
    # Uploads that end before a full context of streamed points need not be unpacked.
    if len(streamed) >= before > 0 and times[0][before - 1] < span[0]:
        places = places.filter(pl.col("time") >= times[0][0])
    for (chunk_id,), part in places.group_by("chunk_id"):
        table = uploads.table_of_chunk(connection, detector, chunk_id)
        times.insert(0, part["time"].to_numpy())
        values.insert(0, values_of(table)[part["row"].to_numpy()])
    # Where a time was both uploaded and streamed, the upload wins.
    distinct, rows = np.unique(np.concatenate(times), return_index=True)
    first = max(0, int(np.searchsorted(distinct, span[0])) - before)
    return distinct[first:], np.concatenate(values)[rows[first:]]


def _uploaded_around(
    connection: sa.Connection, detector: Detector, series: str, span: tuple[int, int], before: int
) -> pl.DataFrame:
    rows = catalog.uploaded(connection, detector)
    names = rows["series"]
    rows = rows[names.search_sorted(series, "left") : names.search_sorted(series, "right")]
    inside = within(rows["time"].to_numpy(), *span)
    return rows[max(0, int(inside.start) - before) : int(inside.stop)]


def start_of_last(
    connection: sa.Connection, detector: Detector, series: str, span: tuple[int, int], count: int
) -> int:
    """The span's start, or a later one if it holds more than `count` points."""
    uploaded = _uploaded_around(connection, detector, series, span, 0)["time"].tail(count + 1)
    times = np.union1d(
        uploaded, points.last_times(connection, detector.id, series, span, count + 1)
    )
    return int(times[-count]) if len(times) > count else span[0]


def has_points(
    connection: sa.Connection, detector: Detector, spans: list[tuple[str, int, int]]
) -> list[bool]:
    """Whether each (series, start, end) holds a point."""
    rows = catalog.uploaded(connection, detector)
    wanted = rows.filter(pl.col("series").is_in({series for series, _, _ in spans}))
    times = {key[0]: part["time"].to_numpy() for key, part in wanted.group_by("series")}
    return [
        (series in times and len(times[series][within(times[series], start, end)]) > 0)
        or bool(points.last_times(connection, detector.id, series, (start, end), 1))
        for series, start, end in spans
    ]


def spans(connection: sa.Connection, detector: Detector) -> pl.DataFrame:
    """Each series' `start`, `end` and number of `points`."""
    time = pl.col("time")
    uploaded = (
        catalog.uploaded(connection, detector)
        .group_by("series")
        .agg(start=time.min(), end=time.max(), points=pl.len().cast(pl.Int64))
    )
    both = pl.concat([uploaded, points.spans(connection, detector.id)]).group_by("series")
    return both.agg(pl.min("start"), pl.max("end"), pl.sum("points")).sort("series")
