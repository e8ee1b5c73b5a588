"""Gives everything its tick, in the order that it arrived, and fills the new tables."""

from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from migrations.from_0001.labels import OLD_LOG, convert_labels
from migrations.from_0001.rows import convert_flagged, convert_points, convert_upload
from migrations.from_0001.tables import Tables
from models.history.labels import Counts, in_force
from models.history.rows import ROWS
from models.table.quality import Quality, combined_quality
from models.table.times import to_micros
from store.db import serials
from store.db.connection import frame


def convert(connection: sa.Connection) -> None:
    metadata = sa.MetaData()
    names = "detectors uploads chunks labels points flagged candidates jobs versions changes"
    metadata.reflect(
        connection, only=[*names.split(), "history", "label_log", "finds", "series", "totals"]
    )
    for detector in connection.execute(metadata.tables["detectors"].select()).all():
        _convert(Tables(connection, metadata, detector))
    # A backup lacks the ids of uploads that were taken back, but its audit trail has them.
    changes = metadata.tables["changes"]
    deleted = connection.scalars(sa.select(changes.c.detail).filter_by(action="upload.deleted"))
    serials.raise_to(connection, "uploads", max((each["upload_id"] for each in deleted), default=0))


def _convert(tables: Tables) -> None:
    parts = [pl.DataFrame(schema={**ROWS, "origin": pl.Int8}), *convert_points(tables)]
    uploads, log = tables.all("uploads"), tables.frame("labels", **OLD_LOG)
    flagged = tables.frame("flagged", created_at=pl.Object)
    # The log's order stands, even where clocks disagreed.
    arrivals = [
        *(to_micros(each.created_at) for each in uploads),
        *flagged["created_at"],
        *log["created_at"].cum_max(),
    ]
    sizes = np.array([each.rows for each in uploads] + [1] * (len(flagged) + len(log)), np.int64)
    order, ticks, clock = (
        np.argsort(arrivals, kind="stable"),
        np.empty_like(sizes),
        sum(map(len, parts)),
    )
    ticks[order] = clock + 1 + sizes[order].cumsum() - sizes[order]
    first_rows, flagged_ticks, ranks = np.split(ticks, np.cumsum([len(uploads), len(flagged)]))

    for upload, first_row in zip(uploads, first_rows.tolist(), strict=True):
        parts.append(convert_upload(tables, upload, first_row))
        _update(tables, "uploads", upload.id, first_row=first_row)
    rows = pl.concat([*parts, *convert_flagged(tables, flagged_ticks.tolist())])
    entries = convert_labels(log.with_columns(rank=ranks), rows)
    tables.insert("label_log", entries.drop("id").iter_rows(named=True))
    for name in ("jobs", "versions"):
        for row_id, last_label_id in tables.all(name, "id", "clock"):
            seen = int(log["id"].search_sorted(last_label_id, "right"))
            _update(tables, name, row_id, clock=int(ranks[seen - 1]) if seen else 0)

    records = in_force(rows, entries, tables.kind)
    _count(tables, records, clock + int(sizes.sum()))
    _convert_finds(tables, records)
    if uploads:
        quality = combined_quality([Quality(**each.quality) for each in uploads])
        _update(tables, "detectors", tables.detector.id, quality=quality)


def _update(tables: Tables, name: str, row_id: int | str, **values: Any) -> None:
    tables.connection.execute(tables[name].update().filter_by(id=row_id).values(values))


def _count(tables: Tables, records: pl.DataFrame, clock: int) -> None:
    counts = Counts.of(records)
    totals = {
        "clock": clock,
        "records": counts.records,
        "anomalies": counts.anomalies,
        "normal": counts.normal,
    }
    tables.insert("totals", [totals])
    if tables.kind.has_series:
        extents = records.group_by(name="key").agg(
            start=pl.min("time"), end=pl.max("time"), points=pl.len()
        )
        tables.insert("series", extents.with_columns(revision=1, edited=1).iter_rows(named=True))


def _convert_finds(tables: Tables, records: pl.DataFrame) -> None:
    """A range's find points at its first point."""
    old, versions = tables["candidates"], tables["versions"]
    query = old.select().join(versions).where(versions.c.detector_id == tables.detector.id)
    found = tables.connection.execute(query.order_by(old.c.id)).all()
    places = [
        (each.series if each.record_id is None else each.record_id, each.start or 0)
        for each in found
    ]
    wanted = frame(places, {"key": pl.String, "time": pl.Int64})
    shown = wanted.join(records, on=["key", "time"], how="left", maintain_order="left")["row"]
    kept = ("version_id", "upload_id", "start", "end", "score", "explanation", "record")
    finds = [
        {name: each._mapping[name] for name in kept} | {"key": key, "time": time, "row": row}
        for each, (key, time), row in zip(found, places, shown, strict=True)
        if row
    ]
    tables.insert("finds", finds)
