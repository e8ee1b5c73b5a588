"""Drop old versions and old traffic. Uploads, labeled rows and their context always stay."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import batched

import numpy as np
import polars as pl
import sqlalchemy as sa

from models.arrays import UNLABELED, Flags
from models.history.rows import FOR_EVER, LIVE, Origin, between, locate, whole_spans
from store import detectors, incidents, loans, tallies, versions
from store.db.connection import Database, Turn
from store.db.tables import history
from store.detectors import Detector
from store.history import chunks, reading
from store.history.editing import Edit, Plan

MOST_KEPT = 100_000
_LEAST_CONTEXT = 400
_CHUNKS_PER_TURN = 16
_LOOK_AGAIN_AFTER = timedelta(days=1)


def apply(database: Database, detector_id: int, at: datetime) -> None:
    with database.write() as connection:
        detector = detectors.get(connection, detector_id, lock=True)
        versions.prune(connection, detector)
        loans.prune(connection, detector.id)
        tallies.prune(connection, detector.id, detector.active_version or 0)
    cutoff = at - timedelta(days=detector.settings.traffic_days)
    is_live = history.c.origin.in_(LIVE)
    with database.read() as connection:
        expired = reading.find(connection, detector_id, is_live, history.c.arrived_at < cutoff)
        oldest_kept = _oldest_to_keep(connection, detector_id)
        surplus = history.c.origin == Origin.KEPT, history.c.first_row < oldest_kept
        crowded = set(reading.find(connection, detector_id, *surplus)) - set(expired)
    for ids, before_row in ((expired, FOR_EVER), (crowded, oldest_kept)):
        for some in batched(sorted(ids), _CHUNKS_PER_TURN, strict=False):
            with database.turn(detector_id) as turn:
                _drop(turn, detector_id, some, before_row, cutoff)


def _oldest_to_keep(connection: sa.Connection, detector_id: int) -> int:
    ours = history.c.detector_id == detector_id, history.c.origin == Origin.KEPT
    if (connection.scalar(sa.select(sa.func.sum(history.c.rows)).where(*ours)) or 0) <= MOST_KEPT:
        return 0
    return reading.last_kept(connection, detector_id, MOST_KEPT)["row"][-1]


def _drop(
    turn: Turn, detector_id: int, ids: Sequence[int], before_row: int, cutoff: datetime
) -> None:
    """The rows of these chunks that arrived before a tick, and that nothing needs."""
    detector = detectors.get(turn.connection, detector_id)
    old = chunks.rows_of(turn.connection, ids).filter(pl.col("row") < before_row)
    edit = Edit(turn.connection, detector, whole_spans(old["key"]))
    gone = edit.rows["row"].is_in(old["row"].implode()).to_numpy() & ~_needed(
        turn.connection, detector, edit
    )
    plan = edit.removing(gone) if gone.any() else Plan()
    emptied = incidents.without_points(turn.connection, detector_id, edit.rows, gone)
    plan.write(turn.write(), detector_id)
    incidents.delete(turn.connection, emptied)
    # What had to stay is looked at once a day, not on every pass.
    left = history.update().where(
        history.c.detector_id == detector_id, history.c.arrived_at < cutoff
    )
    rewritten = [each.first_row for each in plan.added]
    left = left.where(history.c.id.in_(ids) | history.c.first_row.in_(rewritten))
    turn.connection.execute(left.values(arrived_at=cutoff + _LOOK_AGAIN_AFTER))


def _needed(connection: sa.Connection, detector: Detector, edit: Edit) -> Flags:
    """Labeled records; and for a series, the context of each label and of the next point."""
    records, active = edit.records, detector.active_version
    version = versions.get(connection, detector.id, active) if active else None
    context = max(_LEAST_CONTEXT, (version and version.context_points) or 0)
    starts, stops = locate(records, whole_spans(records["key"]).sort("key"))
    labeled = np.flatnonzero(records["label"] != UNLABELED)
    anchors = np.append(labeled, stops)
    first = np.append(starts[starts.searchsorted(labeled, side="right") - 1], starts)
    needed = between(
        np.maximum(anchors - context, first), np.append(labeled + 1, stops), len(records)
    )
    spans = records.filter(needed).select("key", "label", "change", start="time", end="time")
    # A kept row counts for nothing if it came after its record's label, or there is none.
    found = edit.rows.join(
        spans, left_on=["key", "time"], right_on=["key", "start"], how="left", maintain_order="left"
    )
    counts = (pl.col("label") != UNLABELED) & (pl.col("row") < pl.col("change"))
    is_needed = pl.col("label").is_not_null() & ((pl.col("origin") != Origin.KEPT) | counts)
    return found.select(is_needed).to_series().to_numpy()
