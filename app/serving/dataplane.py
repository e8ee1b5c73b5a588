"""A typed batch in; scores, verdicts and reasons out; traffic recorded. Protocols call this."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from app.ingest.checking import check_table, store_checked, with_label_column
from app.serving import metrics
from app.serving.context import Contexts
from app.serving.drift_watch import DriftWatch
from app.serving.flagged_buffer import FlaggedBuffer
from app.serving.live_labels import Carried, Labeling
from app.serving.served import Served
from app.serving.streaming import Stream
from models.checkpoint.model import Scored
from models.errors import Notice, TooLarge, listed, quoted
from models.limits import MAX_EXPLAINED_ROWS
from models.table.batch import Batch, batch_of
from models.table.cells import Table
from models.table.features import Features
from store.db.connection import Database, Turn
from store.detectors import Detector
from store.history.totals import Stale

_BUFFER_FULL = Notice(
    "not_kept", "Too many flagged records came at once, so some are not kept for review."
)
_UNTRAINED = Notice("untrained", "The points are stored; scores come with the first version.")


class Verdicts(NamedTuple):
    """A row is an anomaly if its score is `threshold` or more."""

    scored: Scored
    version: int | None
    threshold: float | None


class Dataplane:
    def __init__(
        self, database: Database, flagged: FlaggedBuffer, drift: DriftWatch, contexts: Contexts
    ) -> None:
        self._contexts = contexts
        self._database, self._flagged, self._drift = database, flagged, drift

    def score(self, served: Served, batch: Batch, *, explain: bool = False) -> Verdicts:
        """With no context but the batch itself, and no call to the database."""
        if explain:
            _limit_reasons(batch)
        scored = served.model.score(batch, explain=explain, downtime=served.downtime)
        return self._conclude(served, batch, scored)

    def stream(
        self,
        served: Served,
        batch: Batch,
        *,
        explain: bool = False,
        may_read: bool = False,
        carried: Carried | None = None,
    ) -> Verdicts:
        """Stores the points, and scores them in the context of the stored ones.

        Unless the caller `may_read` stored points, those that repeat one get no reasons.
        Raises Outdated if the batch must be read again, under the detector's new settings.
        """
        if explain:
            _limit_reasons(batch)
        if not len(batch.values):
            return self._conclude(served, batch, served.model.score(batch, explain=explain))
        detector_id, stream = served.detector.id, Stream(served.detector, served, batch, carried)
        for attempt in count():
            try:
                # After two clashes with other requests, this one makes them wait.
                with self._database.turn(detector_id, shared=attempt < 2) as turn:
                    scored = stream.run(turn, self._contexts, explain=explain)
                break
            except Stale:
                self._contexts.contended.add(detector_id)
        self._contexts.remember(detector_id, stream.contexts)
        if scored.explanations and not may_read:
            for row in stream.repeated:
                scored.explanations[row] = None
        return self._conclude(served, batch, scored)

    def stream_untrained(
        self, name: str, table: Table, labeling: Labeling | None = None
    ) -> Verdicts:
        """Before the first version, points settle the schema as an upload would.

        Types are still provisional then, so a cell that does not fit is kept rather than refused.
        """

        def check(detector: Detector) -> tuple[Detector, Callable[[Turn], Scored]]:
            detector = with_label_column(detector, table, labeling.column if labeling else None)
            checked = check_table(detector, table, strict=False)
            batch = batch_of(checked.reader, Features([]), table.notation)
            stream = Stream(
                checked.detector, None, batch, labeling.read(table, []) if labeling else None
            )

            def store(turn: Turn) -> Scored:
                scored = stream.run(turn, self._contexts, explain=False)
                scored.notices = [*batch.notices, *scored.notices, _UNTRAINED]
                return scored

            return checked.detector, store

        return Verdicts(store_checked(self._database, name, check), None, None)

    def _conclude(self, served: Served, batch: Batch, scored: Scored) -> Verdicts:
        if batch.notices or served.notices:
            scored.notices = batch.notices + scored.notices + served.notices
        if batch.new_categories:
            _name_new_categories(batch, scored)
        if served.is_live:
            self._record_traffic(served, batch, scored)
        return Verdicts(scored, served.version, served.threshold)

    def _record_traffic(self, served: Served, batch: Batch, scored: Scored) -> None:
        values, flags = batch.values, scored.scores >= served.threshold
        if scored.fresh is not None:
            values, flags = values[scored.fresh], flags[scored.fresh]
        if not len(flags):
            return
        alerts = int(np.count_nonzero(flags))
        metrics.count_scored(served.detector.name, len(flags), alerts)
        self._drift.observe(served, values, flags, batch.new_categories)
        if alerts and "record_id" in scored.keys and served.detector.settings.keep_flagged:
            self._keep(served, batch, scored, np.flatnonzero(flags).tolist())

    def _keep(self, served: Served, batch: Batch, scored: Scored, rows: list[int]) -> None:
        """Each kept record's result gets an id to label it by."""
        ids = scored.keys["record_id"] = batch.ids or [None] * len(batch.values)
        names = [ids[row] or served.live_id(batch.values[row]) for row in rows]
        records = zip(names, batch.records(rows), strict=True)
        kept = self._flagged.add(served.detector.id, list(records))
        for row, name in zip(rows[:kept], names, strict=False):
            ids[row] = name
        if kept < len(rows):
            scored.notices.append(_BUFFER_FULL)


def _limit_reasons(batch: Batch) -> None:
    if len(batch.values) > MAX_EXPLAINED_ROWS:
        raise TooLarge(f"Reasons are given for at most {MAX_EXPLAINED_ROWS:,} rows a request.")


def _name_new_categories(batch: Batch, scored: Scored) -> None:
    for column, words in batch.new_categories.items():
        detail = f"Column {quoted(column)} has values that training never saw: {listed(words)}."
        scored.notices.append(Notice("new_categories", detail))
    if scored.explanations:
        records = batch.records(range(len(batch.values)))
        for why, record in zip(scored.explanations, records, strict=True):
            if why:
                why.name_new_categories(record)
