"""Everything that one training job learns from, read at one moment."""

from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import UNLABELED, Flags
from models.series.timeline import arrange
from models.snapshot import Snapshot
from models.table.cells import match_names
from models.table.json_records import json_table
from store import catalog, downtimes, flagged, incidents, points, uploads
from store.detectors import Detector


def take(connection: sa.Connection, detector: Detector) -> Snapshot:
    tables = [
        uploads.table_of(connection, detector, each)
        for each in uploads.every(connection, detector.id)
    ]
    rows = catalog.labeled(connection, detector)
    after_uploads = sum(table.height for table in tables)
    if detector.is_series:
        live, live_row = points.records(connection, detector.id), pl.col("row")
        rows = rows.filter(~_in_ranges(rows, downtimes.every(connection, detector.id)))
        in_incident = pl.Series(_in_ranges(rows, incidents.spans(connection, detector.id)))
        rows = rows.with_columns(alerted=in_incident & (rows["label"] == UNLABELED))
    else:
        records = flagged.labeled_records(connection, detector.id)
        live = [records[each] for each in rows.filter(pl.col("upload_id").is_null())["record_id"]]
        live_row = pl.col("upload_id").is_null().cum_sum().cast(pl.Int64) - 1
    position = pl.col("position").cast(pl.Int64).fill_null(after_uploads + live_row)
    tables += [json_table(live)] if live else []
    names = [column.name for column in detector.columns]
    trusted = set(match_names(list(detector.settings.column_types), names).values())
    rows = rows.with_columns(position=position)
    return Snapshot(detector.kind.name, detector.columns, tables, rows, trusted)


def _in_ranges(rows: pl.DataFrame, ranges: list[sa.Row[Any]]) -> Flags:
    inside = np.zeros(len(rows), bool)
    timelines, order, _ = arrange(rows["series"], rows["time"].to_numpy())
    for series, own in timelines:
        inside[order[own]] = downtimes.covered(ranges, series, timelines.times[own])
    return inside
