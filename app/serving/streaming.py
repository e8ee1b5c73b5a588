"""Store new points of a series, and score them in the context that the database holds."""

import time
from itertools import pairwise

import numpy as np
import sqlalchemy as sa

from app.serving.alerting import follow_incidents
from app.serving.scored import Scored, finish_points, score_stretch, split_points, start
from app.serving.served import Served, Tail
from models.arrays import Flags, Indices
from models.errors import BadInput, Notice, TooLarge
from models.limits import MAX_STREAMED_ROWS
from models.series.timeline import LONG_GAP_STEPS, Stretch, check_rate
from models.table.batch import Batch, Points
from models.table.features import Features
from models.table.times import DAY, SECOND, to_datetime
from store import history, incidents, points
from store.db.connection import Database
from store.detectors import Detector

_FOR_EVER = 2**62
_CACHED_SERIES = 2_000


def stream(database: Database, served: Served, batch: Batch, *, explain: bool) -> Scored:
    scored = start(batch, explain=explain)
    with database.write() as connection:
        stretches, first_rows = _checked_points(connection, served.detector, scored)
        tails = {each.series: _extend(connection, served, scored, each) for each in stretches}
    for series, tail in tails.items():
        served.tails.pop(series, None)
        served.tails[series] = tail
    while len(served.tails) > _CACHED_SERIES:
        served.tails.popitem(last=False)
    finish_points(served, scored, stretches, first_rows)
    return scored


def store_unscored(connection: sa.Connection, detector: Detector, batch: Batch) -> Scored:
    """Before the first version."""
    scored = start(batch, explain=False)
    for each in _checked_points(connection, detector, scored)[0]:
        points.lock_series(connection, detector.id, each.series)
        span = int(each.times[0]), _FOR_EVER
        stored, _ = history.read(connection, detector, Features([]), each.series, span)
        _store_new(connection, detector, scored, each, stored)
    scored.notices.append(
        Notice("untrained", "The points are stored; scores come with the first version.")
    )
    return scored


def _checked_points(
    connection: sa.Connection, detector: Detector, scored: Scored
) -> tuple[list[Stretch], Indices]:
    assert scored.batch.points
    times = scored.batch.points.times
    if len(times) > MAX_STREAMED_ROWS:
        raise TooLarge(
            f"A stream request takes {MAX_STREAMED_ROWS:,} points. Upload more as records."
        )
    if (ahead := times > time.time() * SECOND + DAY).any():
        row = int(ahead.argmax())
        raise BadInput(f"Row {row + 1}: {to_datetime(times[row])} is over a day in the future.")
    _place_repeated_hour(connection, detector, scored.batch.points)
    return split_points(scored)


def _place_repeated_hour(connection: sa.Connection, detector: Detector, sent: Points) -> None:
    """When the clocks go back, a time behind the series' last one belongs to the second pass."""
    if sent.latest is None:
        return
    sent.times = sent.times.copy()
    for row in np.flatnonzero(sent.latest != sent.times).tolist():
        later = int(sent.times[row]) + 1, _FOR_EVER
        if points.last_times(connection, detector.id, sent.series[row], later, 1):
            sent.times[row] = sent.latest[row]


def _extend(connection: sa.Connection, served: Served, scored: Scored, stretch: Stretch) -> Tail:
    detector, timing, series = served.detector, served.model.timing, stretch.series
    revision = points.lock_series(connection, detector.id, series)
    tail = served.tails.get(series)
    if tail is None or tail.revision != revision - 1 or stretch.times[0] <= tail.times[-1]:
        span = int(stretch.times[0]), _FOR_EVER
        stored = history.read(
            connection, detector, served.features, series, span, timing.context_points
        )
        tail = Tail(revision, *stored, incidents.open_one(connection, detector.id, series))
    new = _store_new(connection, detector, scored, stretch, tail.times)
    times = np.concatenate([tail.times, stretch.times[new]])
    values = np.concatenate([tail.values, scored.batch.values[stretch.rows[new]]])
    if len(tail.times) and stretch.times[0] <= tail.times[-1]:
        order = np.argsort(times)
        times, values = times[order], values[order]
    score_stretch(served, scored, stretch, times, values)
    scored.notices += _check_pace(times, int(new.sum()), timing.step_of(series))
    incident = follow_incidents(
        connection, served, scored, stretch, new, (times, values), tail.incident
    )
    kept = slice(-max(1, timing.context_points), None)
    return Tail(revision, times[kept].copy(), values[kept].copy(), incident)


def _store_new(
    connection: sa.Connection, detector: Detector, scored: Scored, stretch: Stretch, stored: Indices
) -> Flags:
    """Store the points whose time is new, and report the late and the repeated."""
    new = np.ones(len(stretch.times), bool)
    if len(stored) and stretch.times[0] <= stored[-1]:
        new = ~np.isin(stretch.times, stored)
        assert scored.repeats is not None
        scored.repeats[stretch.rows[~new]] = True
        for code, rows, what in (
            ("repeated_points", ~new, "repeat a stored time; the stored values stand"),
            (
                "late_points",
                new & (stretch.times < stored[-1]),
                "came after later ones, and are stored",
            ),
        ):
            if rows.any():
                detail = f"{rows.sum():,} points {what}."
                scored.notices.append(Notice(code, detail, int(stretch.rows[rows].min()) + 1))
    records = scored.batch.records(stretch.rows[new].tolist())
    points.add(connection, detector.id, stretch.series, stretch.times[new].tolist(), records)
    return new


def _check_pace(times: Indices, new: int, step: int) -> list[Notice]:
    """A single dropped sample is no change of pace, but a pause that cuts the context is."""
    recent = times[-max(new, 5) - 1 :].tolist()
    steps = [later - earlier for earlier, later in pairwise(recent)]
    if not new or not steps:
        return []
    paused = new == 1 and steps[-1] > LONG_GAP_STEPS * step
    return check_rate(steps[-1] if paused else sorted(steps)[len(steps) // 2], step)
