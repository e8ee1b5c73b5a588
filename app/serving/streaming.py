"""Store new points of a series, and score them in the context that the database holds."""

import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import sqlalchemy as sa

from app.serving.alerting import follow_incidents
from app.serving.served import Served, Tail
from models.arrays import Flags, Indices
from models.checkpoint.model import Scored
from models.errors import BadInput, Notice, TooLarge
from models.limits import MAX_STREAMED_ROWS
from models.series.model import SeriesModel, arrange_batch, unscored
from models.series.timeline import LONG_GAP_STEPS, Arranged, Timelines, check_rate
from models.table.batch import Batch, Points
from models.table.features import Features
from models.table.times import DAY, SECOND, to_datetime
from store import history, incidents, points
from store.db.connection import Database
from store.detectors import Detector

_FOR_EVER = 2**62


def stream(
    database: Database, served: Served[SeriesModel], batch: Batch, *, explain: bool
) -> Scored:
    detector, model = served.detector, served.model
    with database.write() as connection:
        sent, notices = _checked_points(connection, detector, batch)
        tails, places, fresh = {}, [np.empty(0, int)], np.zeros(len(sent.points), bool)
        bounds = [0]
        for series, own in sent.timelines:
            times, rows = sent.timelines.times[own], sent.rows[own]
            tail = _tail(connection, served, series, int(times[0]))
            new = fresh[rows] = _store_new(
                connection, detector, batch, series, rows, tail.times, notices
            )
            all_times = np.concatenate([tail.times, times[new]])
            order = np.argsort(all_times)
            values = np.concatenate([tail.values, batch.values[rows[new]]])
            tails[series] = replace(tail, times=all_times[order], values=values[order])
            places.append(bounds[-1] + all_times[order].searchsorted(times))
            bounds.append(bounds[-1] + len(order))
            notices += _check_pace(
                all_times[order], int(new.sum()), model.timing.steps_of([series])[0]
            )
        if not tails:
            return unscored(batch)
        timelines = Timelines(
            list(tails), np.array(bounds), np.concatenate([each.times for each in tails.values()])
        )
        values = np.concatenate([each.values for each in tails.values()])
        scored = model.score_within(
            batch, sent, timelines, values, np.concatenate(places), explain=explain
        )
        for series, own in sent.timelines:
            rows = sent.rows[own]
            incident = follow_incidents(
                connection, served, batch, scored, series, rows, fresh[rows], tails[series]
            )
            kept = slice(-model.context_points, None)
            tail = tails[series]
            tails[series] = Tail(
                tail.revision, tail.times[kept].copy(), tail.values[kept].copy(), incident
            )
    served.tails.update(tails)
    scored.fresh = fresh & ~np.isnan(scored.scores)
    scored.notices += notices
    return scored


def _tail(connection: sa.Connection, served: Served[SeriesModel], series: str, start: int) -> Tail:
    detector, tail = served.detector, served.tails.get(series)
    revision = points.lock_series(connection, detector.id, series)
    if tail and tail.revision == revision - 1 and start > tail.times[-1]:
        return replace(tail, revision=revision)
    context = served.model.context_points
    stored = history.read(
        connection, detector, served.features, series, (start, _FOR_EVER), context
    )
    return Tail(revision, *stored, incidents.open_one(connection, detector.id, series))


def _store_new(
    connection: sa.Connection,
    detector: Detector,
    batch: Batch,
    series: str,
    rows: Indices,
    stored: Indices,
    notices: list[Notice],
) -> Flags:
    """Store the points whose time is new, and report the late and the repeated."""
    assert batch.points
    times = batch.points.times[rows]
    new = ~np.isin(times, stored)
    for code, concerned, what in (
        ("repeated_points", ~new, "repeat a stored time; the stored values stand"),
        (
            "late_points",
            new & (times < stored.max(initial=-_FOR_EVER)),
            "came after later ones, and are stored",
        ),
    ):
        if concerned.any():
            detail = f"{concerned.sum():,} points {what}."
            notices.append(Notice(code, detail, int(rows[concerned].min()) + 1))
    points.add(
        connection, detector.id, series, times[new].tolist(), batch.records(rows[new].tolist())
    )
    return new


def store_unscored(connection: sa.Connection, detector: Detector, batch: Batch) -> Scored:
    """Before the first version."""
    scored = unscored(batch)
    sent, notices = _checked_points(connection, detector, batch)
    for series, own in sent.timelines:
        points.lock_series(connection, detector.id, series)
        span = int(sent.timelines.times[own.start]), _FOR_EVER
        stored, _ = history.read(connection, detector, Features([]), series, span)
        _store_new(connection, detector, batch, series, sent.rows[own], stored, notices)
    scored.notices = batch.notices + notices
    return scored


def _checked_points(
    connection: sa.Connection, detector: Detector, batch: Batch
) -> tuple[Arranged, list[Notice]]:
    assert batch.points
    times = batch.points.times
    if len(times) > MAX_STREAMED_ROWS:
        raise TooLarge(
            f"A stream request takes {MAX_STREAMED_ROWS:,} points. Upload more as records."
        )
    if (ahead := times > time.time() * SECOND + DAY).any():
        row = int(ahead.argmax())
        raise BadInput(f"Row {row + 1}: {to_datetime(times[row])} is over a day in the future.")
    _place_repeated_hour(connection, detector, batch.points)
    return arrange_batch(batch)


def _place_repeated_hour(connection: sa.Connection, detector: Detector, sent: Points) -> None:
    """When the clocks go back, a time behind the series' last one belongs to the second pass."""
    if sent.latest is None:
        return
    sent.times = sent.times.copy()
    for row in np.flatnonzero(sent.latest != sent.times).tolist():
        later = int(sent.times[row]) + 1, _FOR_EVER
        if points.last_times(connection, detector.id, sent.series[row], later, 1):
            sent.times[row] = sent.latest[row]


def _check_pace(times: Indices, new: int, step: int) -> list[Notice]:
    """A single dropped sample is no change of pace, but a pause that cuts the context is."""
    recent = times[-max(new, 5) - 1 :].tolist()
    steps = [later - earlier for earlier, later in pairwise(recent)]
    if not new or not steps:
        return []
    paused = new == 1 and steps[-1] > LONG_GAP_STEPS * step
    return check_rate(steps[-1] if paused else sorted(steps)[len(steps) // 2], step)
