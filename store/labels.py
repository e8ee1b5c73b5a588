"""The label log, and what is in force by it."""

import re
from collections.abc import Iterable
from itertools import batched
from typing import Any, Literal

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import ANOMALY, NORMAL, UNLABELED
from models.errors import BadInput
from models.history.labels import ENTRIES, NO_ENTRIES, in_force, stretches
from models.history.relabeling import Amendment
from models.history.rows import FOR_EVER, locate
from store.db.connection import among, frame
from store.db.paging import Window
from store.db.tables import label_log, withdrawals
from store.detectors import Detector
from store.history import reading

type Standing = Literal["anomaly", "normal", "mixed"]

_BATCH = 20_000
_IS_LIVE = ~sa.exists().where(withdrawals.c.entry_id == label_log.c.id)
_GIVES_A_LABEL = label_log.c.label != UNLABELED


def append(connection: sa.Connection, detector_id: int, amendment: Amendment) -> None:
    for ids in batched(amendment.withdrawn, _BATCH, strict=False):
        connection.execute(withdrawals.insert(), [{"entry_id": each} for each in ids])
    for part in amendment.added.drop("id").iter_slices(_BATCH):
        connection.execute(label_log.insert().values(detector_id=detector_id), part.to_dicts())


def _live(detector_id: int) -> sa.Select[Any]:
    query = sa.select(*label_log.c[tuple(ENTRIES)])
    return query.where(label_log.c.detector_id == detector_id, _IS_LIVE)


def live(
    connection: sa.Connection, detector_id: int, spans: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The entries that are not withdrawn: all, or at least those that touch the spans."""
    if spans is None:
        return frame(connection.execute(_live(detector_id)), ENTRIES)
    if spans.is_empty():
        return NO_ENTRIES
    keys = spans["key"].unique()
    query = _live(detector_id).where(
        label_log.c.end >= spans["start"].min(), label_log.c.start <= spans["end"].max()
    )
    if len(keys) > _BATCH:
        return frame(connection.execute(query), ENTRIES).filter(pl.col("key").is_in(keys.implode()))
    return frame(among(connection, query, label_log.c.key, keys), ENTRIES)


def of_change(connection: sa.Connection, detector_id: int, change: int) -> pl.DataFrame:
    return frame(
        connection.execute(_live(detector_id).where(label_log.c.change == change)), ENTRIES
    )


def last_labeled(
    connection: sa.Connection, detector_id: int, keys: Iterable[str]
) -> dict[str, int]:
    """For each key that ever had an entry, a time that none of them goes beyond."""
    query = sa.select(label_log.c.key, sa.func.max(label_log.c.end)).group_by(label_log.c.key)
    query = query.where(label_log.c.detector_id == detector_id)
    return dict(among(connection, query, label_log.c.key, keys))


def records_in(
    connection: sa.Connection, detector: Detector, spans: pl.DataFrame | None
) -> pl.DataFrame:
    """What is in force within the spans, or everywhere."""
    rows = reading.read(connection, detector.id, spans)
    return in_force(rows, live(connection, detector.id, spans), detector.kind)


def _in_force_of(
    connection: sa.Connection, detector: Detector, entries: pl.DataFrame
) -> pl.DataFrame:
    """The stretches in which these entries are in force, the newest entry's first."""
    records = records_in(connection, detector, entries)
    found = stretches(records, by="entry").select("start", "end", id="entry")
    # Where nothing cuts into an entry, it keeps the ends that it was given.
    times, (starts, stops) = np.append(records["time"], 0), locate(records, entries)
    entries = entries.with_columns(first=times[starts], last=times[stops - 1])
    found = found.join(entries, on="id", suffix="_given").with_columns(
        start=pl.when(pl.col("start") == pl.col("first")).then("start_given").otherwise("start"),
        end=pl.when(pl.col("end") == pl.col("last")).then("end_given").otherwise("end"),
    )
    return found.select(ENTRIES.names()).sort("id", "start", descending=True)


def every(connection: sa.Connection, detector: Detector) -> pl.DataFrame:
    """The labels in force: a row for each record, or for each stretch of points."""
    return _in_force_of(connection, detector, live(connection, detector.id))


def listing(
    connection: sa.Connection, detector: Detector, window: Window
) -> tuple[pl.DataFrame, str | None]:
    """A page of `every`."""
    last_id, last_start = _read_cursor(window.cursor)
    later = (pl.col("id") < last_id) | (pl.col("start") < last_start)
    query = _live(detector.id).where(_GIVES_A_LABEL).order_by(label_log.c.id.desc())
    found, up_to, size = NO_ENTRIES, last_id, window.limit + 2
    while len(found) <= window.limit:
        entries = frame(
            connection.execute(query.where(label_log.c.id <= up_to).limit(size)), ENTRIES
        )
        found = pl.concat([found, _in_force_of(connection, detector, entries).filter(later)])
        if len(entries) < size:
            break
        up_to, size = entries["id"][-1] - 1, min(4 * size, _BATCH)
    if len(found) <= window.limit:
        return found, None
    found = found.head(window.limit)
    return found, f"{found['id'][-1]}_{found['start'][-1]}"


def _read_cursor(cursor: str | None) -> tuple[int, int]:
    if not cursor:
        return FOR_EVER, FOR_EVER
    if not (parts := re.fullmatch(r"([0-9]{1,18})_(-?[0-9]{1,18})", cursor)):
        raise BadInput("The cursor is not one that this list gave.")
    return int(parts[1]), int(parts[2])


def enough_since(connection: sa.Connection, detector: Detector, tick: int, enough: int) -> bool:
    """Whether `enough` labels that were given after the tick are in force."""
    newer = _live(detector.id).where(_GIVES_A_LABEL, label_log.c.change > tick)
    if (connection.scalar(sa.select(sa.func.count()).select_from(newer.subquery())) or 0) < enough:
        return False
    entries = frame(connection.execute(newer), ENTRIES)
    return _in_force_of(connection, detector, entries)["rank", "key", "start"].n_unique() >= enough


def standings(
    connection: sa.Connection, detector: Detector, spans: pl.DataFrame
) -> list[Standing | None]:
    """How each span is labeled. "Normal" does not speak for points that came after it."""
    spans = spans.with_row_index()
    near = spans.join(live(connection, detector.id, spans), on="key").filter(
        pl.col("start_right") <= pl.col("end"), pl.col("end_right") >= pl.col("start")
    )
    found: list[Standing | None] = [None] * len(spans)
    if near.is_empty():
        return found
    near = spans[near["index"].unique()]
    records = records_in(connection, detector, near)
    for index, start, stop in zip(near["index"], *locate(records, near), strict=True):
        given = records["label"][int(start) : int(stop)]
        if ANOMALY in given:
            found[index] = "mixed" if NORMAL in given else "anomaly"
        elif len(given) and given[-1] == NORMAL:
            found[index] = "normal"
    return found
