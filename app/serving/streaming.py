"""Store new points of any number of series, and score them in the context of the stored ones."""

from dataclasses import replace
from functools import cache
from itertools import chain, pairwise

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.serving.alerting import NO_ALERTING, Alerting, follow_incidents
from app.serving.context import Context, Contexts, Joined, join
from app.serving.live_labels import Carried, plan_labels
from app.serving.served import Served
from app.serving.silence import follow_silences, now
from models.arrays import Flags, Indices
from models.checkpoint.manifest import Timing
from models.checkpoint.model import Scored
from models.errors import BadInput, Notice, TooLarge
from models.history.rows import FOR_EVER, Origin
from models.limits import MAX_STREAMED_ROWS
from models.series.incidents import Advanced
from models.series.model import SeriesModel, View, arrange_batch, unscored
from models.series.newcomers import SETTLED_POINTS, Loan
from models.series.silence import NOT_DUE
from models.series.timeline import LONG_GAP_STEPS, Arranged, Timelines, check_rate
from models.table.batch import Batch, Points
from models.table.times import DAY, to_datetime
from store import incidents, loans
from store.db.connection import Turn
from store.detectors import Detector
from store.history import chunks, totals
from store.history.editing import NEXT_TICK, Plan
from store.history.totals import Extent

_RECENT_STEPS = 5


class Stream:
    """One request. `served` is None before the detector's first version."""

    def __init__(
        self,
        detector: Detector,
        served: Served[SeriesModel] | None,
        batch: Batch,
        carried: Carried | None,
    ) -> None:
        assert batch.points
        self._detector, self._served, self._batch, self._carried = detector, served, batch, carried
        self._points = batch.points
        self.contexts: list[Context] = []
        """What to cache once the turn is committed."""
        self.repeated: Indices = np.empty(0, int)
        """The rows whose time was stored already."""
        self._silences: list[Advanced] = []
        self._new_loans: dict[str, Loan] = {}
        _check_times(batch.points.times)

    def run(self, turn: Turn, known: Contexts, *, explain: bool) -> Scored:
        """Raises Stale if another request changed one of the series meanwhile."""
        connection, served, batch = turn.connection, self._served, self._batch
        _place_repeated_hour(connection, self._detector, self._points)
        sent, notices = arrange_batch(batch)
        contexts = known.of(connection, self._detector, served, sent.timelines)
        joined = join(contexts, sent.timelines, batch.values[sent.rows])
        scored, alerting = unscored(batch), NO_ALERTING
        if served:
            borrowed = {each.extent.name: each.loan for each in contexts if each.loan}
            view = served.model.view(joined.timelines, joined.values, served.downtime, borrowed)
            scored = view.results(batch, sent, joined.places, explain=explain)
            alerting = follow_incidents(
                connection, served, batch, sent, contexts, joined, view, scored.scores[sent.rows]
            )
            self._silences = follow_silences(connection, served, contexts, joined)
            self._new_loans = _new_loans(served.model, view, contexts)
            notices += _check_pace(served.model.timing, sent.timelines, joined)
        scored.notices[:0] = notices + _check_order(sent, contexts, joined.new)
        self.repeated = np.flatnonzero(~joined.new[sent.points])
        if scored.fresh is not None:
            scored.fresh[self.repeated] = False
        if len(self.repeated) < len(sent.points):
            self._store(turn, sent, contexts, joined, alerting)
        return scored

    def _store(
        self,
        turn: Turn,
        sent: Arranged,
        contexts: list[Context],
        joined: Joined,
        alerting: Alerting,
    ) -> None:
        positions = np.sort(sent.rows[joined.new]).tolist()
        keys, times = [self._points.series[row] for row in positions], self._points.times[positions]

        @cache
        def rows() -> pl.DataFrame:
            return chunks.live_rows(keys, times, NEXT_TICK).with_columns(
                position=pl.Series(positions)
            )

        plan = Plan()
        if self._carried or _may_touch_labels(sent.timelines, contexts, alerting):
            plan = plan_labels(
                turn.connection, self._detector, rows(), contexts, alerting.changed, self._carried
            )
        plan.ticks, plan.counts = len(keys) + 1, replace(plan.counts, records=len(keys))
        if self._batch.json_layout and len(keys) <= chunks.FEW_ROWS:
            records = self._batch.records(positions)
            plan.added = chunks.pack_json(
                keys, times.tolist(), records, NEXT_TICK, Origin.STREAMED, self._batch.json_layout
            )
        else:
            table, layout = self._batch.cells()
            plan.added = chunks.pack(table, rows(), Origin.STREAMED, layout)
        plan.extents = self._revise(
            sent.timelines, contexts, joined, alerting, plan.amendment.added
        )
        plan.write(turn.write(), self._detector.id)
        if changed := alerting.changed + self._silences:
            incidents.save(turn.connection, self._detector, changed)
        if self._served and self._new_loans:
            loans.add(turn.connection, self._detector.id, self._served.version, self._new_loans)

    def _revise(
        self,
        sent: Timelines,
        contexts: list[Context],
        joined: Joined,
        alerting: Alerting,
        entries: pl.DataFrame,
    ) -> list[Extent]:
        """The extents of the series that got new points. Their contexts are made on the way."""
        length = self._served.model.scorer.context if self._served else 0
        labeled = dict(entries.sort("end")["key", "end"].iter_rows()) if len(entries) else {}
        knows = self._served.model.scorer.knows if self._served else bool
        presences, moment = self._served and self._served.model.timing.presences, now()
        silent = {each.series for each, _ in self._silences if each.open}
        counts = np.add.reduceat(joined.new, sent.bounds[:-1], dtype=int).tolist()
        firsts, lasts = (
            sent.times[sent.bounds[:-1]].tolist(),
            sent.times[sent.bounds[1:] - 1].tolist(),
        )
        times, values, extents, self.contexts = joined.timelines.times, joined.values, [], []
        bounds = pairwise(joined.timelines.bounds.tolist())
        for context, count, first, last, (start, stop) in zip(
            contexts, counts, firsts, lasts, bounds, strict=True
        ):
            name, revision, edited, earliest, end, points, due = context.extent
            if not count:
                continue
            edited = edited if first > end else revision + 1
            if last > end:
                due = presences.due(name, last, moment) if presences else NOT_DUE
            extents.append(
                extent := Extent(
                    name,
                    revision + 1,
                    edited,
                    min(earliest, first),
                    max(end, last),
                    points + count,
                    due,
                )
            )
            # After late points, a newcomer's context may lack the first ones, and so its loan.
            if length and (first > end or (times[stop - 1] == extent.end and knows(name))):
                kept = slice(max(start, stop - length), stop)
                open_end = alerting.open_ends.get(name, context.open_incident_end)
                until = max(context.labeled_until, labeled.get(name, -FOR_EVER))
                self.contexts.append(
                    Context(
                        extent,
                        context.version,
                        times[kept].copy(),
                        values[kept].copy(),
                        open_end,
                        until,
                        name in silent if last > end else context.has_silence,
                        context.loan or self._new_loans.get(name),
                    )
                )
        return extents


def _new_loans(model: SeriesModel, view: View, contexts: list[Context]) -> dict[str, Loan]:
    """Those to store: of the newcomers that have enough points by now."""
    lengths, borrows = view.runs.timelines.lengths.tolist(), model.scorer.borrows
    new = {each.extent.name: each.loan for each in contexts if each.loan_is_new and each.loan}
    grown = [
        at
        for at, each in enumerate(contexts)
        if each.extent.points < SETTLED_POINTS <= lengths[at]
        and not each.loan
        and borrows(each.extent.name)
    ]
    return new | view.settle(np.array(grown)) if grown else new


def _check_times(times: Indices) -> None:
    if len(times) > MAX_STREAMED_ROWS:
        raise TooLarge(
            f"A stream request takes {MAX_STREAMED_ROWS:,} points. Upload more as records."
        )
    if (ahead := times > now() + DAY).any():
        row = int(ahead.argmax())
        raise BadInput(f"Row {row + 1}: {to_datetime(times[row])} is over a day in the future.")


def _place_repeated_hour(connection: sa.Connection, detector: Detector, sent: Points) -> None:
    """When the clocks go back, a time behind the series' last one belongs to the second pass."""
    if sent.latest is None or not len(twice := np.flatnonzero(sent.latest != sent.times)):
        return
    extents = totals.extents(connection, detector.id, [sent.series[row] for row in twice])
    second = twice[sent.times[twice] < [extent.end for extent in extents]]
    sent.times = sent.times.copy()
    sent.times[second] = sent.latest[second]


def _may_touch_labels(sent: Timelines, contexts: list[Context], alerting: Alerting) -> bool:
    labeled = {
        each.extent.name: each.labeled_until for each in contexts if each.labeled_until > -FOR_EVER
    }
    if not labeled:
        return False
    firsts = zip(sent.names, sent.times[sent.bounds[:-1]].tolist(), strict=True)
    grown = ((part.series, part.end) for _, parts in alerting.changed for part in parts)
    return any(time <= labeled.get(series, -FOR_EVER) for series, time in chain(firsts, grown))


def _check_order(sent: Arranged, contexts: list[Context], new: Flags) -> list[Notice]:
    ends = np.array([each.extent.end for each in contexts]).repeat(sent.timelines.lengths)
    if not (behind := sent.timelines.times <= ends).any():
        return []
    return [
        Notice(code, f"{points.sum():,} points {what}.", int(sent.rows[points].min()) + 1)
        for code, points, what in (
            ("repeated_points", ~new, "repeat a stored time; the stored values stand"),
            ("late_points", new & behind, "came after later ones, and are stored"),
        )
        if points.any()
    ]


def _check_pace(timing: Timing, sent: Timelines, joined: Joined) -> list[Notice]:
    """A single dropped sample is no change of pace, but a pause that cuts the context is."""
    times, bounds, steps = (
        joined.timelines.times,
        joined.timelines.bounds,
        timing.steps_of(sent.names),
    )
    last = times[bounds[1:] - 1] - times.take(bounds[1:] - 2, mode="clip")
    notices = []
    for at in np.flatnonzero((2 * last < steps) | (last > 2 * steps)).tolist():
        if sent.names[at] in timing.own_pauses:
            continue  # It keeps no pace.
        new = int(joined.new[sent.bounds[at] : sent.bounds[at + 1]].sum())
        recent = np.diff(times[bounds[at] : bounds[at + 1]][-max(new, _RECENT_STEPS) - 1 :])
        if new and len(recent):
            paused = new == 1 and recent[-1] > LONG_GAP_STEPS * steps[at]
            notices += check_rate(
                recent[-1] if paused else np.sort(recent)[len(recent) // 2], steps[at]
            )
    return notices
