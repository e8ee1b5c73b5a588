"""Change a detector's settings, and bring what is stored into line."""

from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from app.ingest.rereading import Rereading
from models.arrays import UNLABELED
from models.errors import BadInput, Conflict
from models.history.labels import as_entries
from models.history.relabeling import Amendment, follow_moves, moved_times
from models.history.rows import Origin, spans_of
from models.settings import DetectorSettings
from models.table.reader import SOLE_SERIES
from store import detectors, downtimes, finds, incidents, uploads
from store.db.connection import Turn
from store.db.tables import history, now
from store.detectors import Detector
from store.history import reading
from store.history.editing import NEXT_TICK, Edit

_MOST_LOST = 0.01


def change_settings(turn: Turn, old: Detector, settings: DetectorSettings, author: str) -> None:
    """Stored rows are read again as far as it bears on them, so what cannot work is refused."""
    new, connection = replace(old, settings=settings), turn.connection
    renamed = any(
        old.settings.column_for(role) != settings.column_for(role) for role in old.kind.key_roles
    )
    if renamed and reading.find(connection, old.id, history.c.origin == Origin.STREAMED):
        raise Conflict(
            "The series and timestamp columns cannot change once points were streamed. "
            "Take the streamed points back first."
        )
    if (rereading := Rereading(old, new)).is_needed:
        _read_again(turn, rereading, author)
    values = detectors.stored_settings(settings)
    if settings.retrain_cron == old.settings.retrain_cron:
        del values["next_retrain_at"]
    detectors.update(turn.write(), old.id, **values)


def _read_again(turn: Turn, rereading: Rereading, author: str) -> None:
    connection, old = turn.connection, rereading.old
    edit = Edit(connection, old, None)
    if edit.rows.is_empty():
        return
    described = {each.id: each for each in uploads.every(connection, old.id)}
    for stored in reading.cells(connection, edit.rows, rereading.new.settings.notation):
        rereading.read(stored, described)
    now_at = pl.concat(rereading.rows).select("row", new_key="key", new_time="time")
    rows = edit.rows.join(now_at, on="row", maintain_order="left")
    _refuse_merging(old, rows)

    outdated = pl.col("upload_id").is_in(rereading.relabeled).fill_null(False) & (
        pl.col("label") != UNLABELED
    )
    moves = follow_moves(edit.entries.filter(~outdated), rows)
    from_column = as_entries(
        pl.concat(rereading.entries), change=NEXT_TICK, author=author, created_at=now()
    )
    amendment = Amendment(
        moves.withdrawn + edit.entries.filter(outdated)["id"].to_list(),
        pl.concat([moves.added, from_column]),
    )
    after = rows.with_columns(key="new_key", time="new_time")
    plan = edit.replacing(after, amendment)
    plan.ticks, plan.added, plan.dropped = 1, rereading.added, rereading.dropped
    plan.write(turn.write(), old.id)
    if rereading.rekeyed:
        finds.move(connection, finds.following(finds.places(connection, old.id), after))
        _move_incidents(connection, old, rows)
        _move_downtime(connection, old, rows)


def _refuse_merging(detector: Detector, rows: pl.DataFrame) -> None:
    uploaded = rows.filter(pl.col("upload") > 0)
    before, after = uploaded["key", "time"].n_unique(), uploaded["new_key", "new_time"].n_unique()
    if before - after > _MOST_LOST * before:
        shared = " and ".join(detector.kind.key_roles)
        raise BadInput(
            f"With this change, {before - after:,} rows would share their {shared} with "
            "another, and be lost."
        )


def _move_incidents(connection: sa.Connection, detector: Detector, rows: pl.DataFrame) -> None:
    spans, streamed = incidents.spans(connection, detector.id), rows.filter(origin=Origin.STREAMED)
    moved = {
        name: moved_times(streamed, spans.select("key", time=name))["time"]
        for name in ("start", "end", "peak_time")
    }
    incidents.update(connection, _in_order(spans.select("id", **moved)))


def _move_downtime(connection: sa.Connection, detector: Detector, rows: pl.DataFrame) -> None:
    """A stop that is planned for after the last point stays where it is."""
    past = [
        each
        for each in downtimes.every(connection, detector.id)
        if each.start <= rows["time"].max()
    ]
    spans = spans_of((each.series, each.start, each.end) for each in past)
    start, end = (moved_times(rows, spans.select("key", time=name)) for name in ("start", "end"))
    moved = start.select(
        id=pl.Series([each.id for each in past]),
        series=pl.col("key").replace(SOLE_SERIES, None),
        start="time",
        end=end["time"],
    )
    downtimes.move(connection, _in_order(moved))


def _in_order(spans: pl.DataFrame) -> list[dict[str, Any]]:
    """The two ends of a span may have moved by different amounts."""
    return spans.with_columns(
        start=pl.min_horizontal("start", "end"), end=pl.max_horizontal("start", "end")
    ).to_dicts()
