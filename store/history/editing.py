"""One change to a detector's rows and labels: planned from reads, and then written whole."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import batched

import polars as pl
import sqlalchemy as sa

from models.arrays import Flags
from models.history.labels import Counts, in_force
from models.history.relabeling import NO_AMENDMENT, Amendment, amended, follow_removal
from models.history.rows import FOR_EVER, LIVE, ROWS
from models.series.silence import NOT_DUE
from models.table.schema import Notation
from store import labels
from store.detectors import Detector
from store.history import chunks, reading, totals
from store.history.chunks import Packed
from store.history.reading import Stored
from store.history.totals import Extent

# Rows and labels are planned with ticks from here on, and get their real ones as they are written.
NEXT_TICK = 2**60


@dataclass
class Plan:
    """All that a change writes."""

    ticks: int = 0
    counts: Counts = totals.NO_CHANGE
    extents: list[Extent] = field(default_factory=list)
    added: list[Packed] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    """Ids of chunks."""
    amendment: Amendment = NO_AMENDMENT

    def write(self, connection: sa.Connection, detector_id: int) -> int:
        """Returns the tick that NEXT_TICK stood for."""
        totals.save(connection, detector_id, self.extents)
        tick = totals.advance(connection, detector_id, self.ticks, self.counts)
        shift = tick - NEXT_TICK
        chunks.delete(connection, self.dropped)
        added = [
            each._replace(first_row=each.first_row + shift, last_row=each.last_row + shift)
            if each.first_row >= NEXT_TICK
            else each
            for each in self.added
        ]
        chunks.add(connection, detector_id, added)
        withdrawn, entries = self.amendment
        if withdrawn or len(entries):
            ticks = pl.col("first_row", "last_row", "rank", "change")
            entries = entries.with_columns(ticks + (ticks >= NEXT_TICK) * pl.lit(shift, pl.Int64))
            labels.append(connection, detector_id, Amendment(withdrawn, entries))
        return tick


class Edit:
    """Reads what lies in some spans, or everything, to work out what a change does to it."""

    def __init__(
        self, connection: sa.Connection, detector: Detector, spans: pl.DataFrame | None
    ) -> None:
        self._connection, self._detector = connection, detector
        self.rows = reading.read(connection, detector.id, spans)
        self.entries = labels.live(connection, detector.id, spans)
        self.records = in_force(self.rows, self.entries, detector.kind)

    def adding(self, rows: pl.DataFrame | None = None, amendment: Amendment = NO_AMENDMENT) -> Plan:
        """For new labels, and new rows with their `origin`. The spans must hold all of them."""
        columns = [*ROWS, "origin"]
        after = self.rows if rows is None else pl.concat([self.rows[columns], rows[columns]])
        return self._plan(after, amendment, whole=False)

    def replacing(self, rows: pl.DataFrame, amendment: Amendment) -> Plan:
        """For `rows` in the place of all that were read. The spans must be whole."""
        return self._plan(rows, amendment, whole=True)

    def removing(self, gone: Flags) -> Plan:
        """For some of the rows that were read, with their labels. The spans must be whole."""
        amendment = follow_removal(self.entries, self.rows, gone, self.records)
        plan = self.replacing(self.rows.filter(~gone), amendment)
        removed = self.rows.filter(gone)
        plan.dropped = removed["chunk"].unique().to_list()
        for some in batched(plan.dropped, 16, strict=False):
            others = chunks.rows_of(self._connection, some).join(removed, on="row", how="anti")
            plan.added += repacked(self._connection, others)
        return plan

    def _plan(self, rows: pl.DataFrame, amendment: Amendment, *, whole: bool) -> Plan:
        kind = self._detector.kind
        after = in_force(rows, amended(self.entries, amendment), kind)
        extents = self._extents(after, whole=whole) if kind.has_series else []
        counts = Counts.of(after) - Counts.of(self.records)
        return Plan(counts=counts, extents=extents, amendment=amendment)

    def _extents(self, after: pl.DataFrame, *, whole: bool) -> list[Extent]:
        had = dict(self.records["key"].value_counts().iter_rows())
        summary = after.group_by("key").agg(
            start=pl.min("time"), end=pl.max("time"), points=pl.len()
        )
        has = {name: extent for name, *extent in summary.iter_rows()}
        revised = []
        for old in totals.extents(self._connection, self._detector.id, sorted(had | has)):
            start, end, points = has.get(old.name, (FOR_EVER, -FOR_EVER, 0))
            if not whole:
                start, end = min(start, old.start), max(end, old.end)
            points += old.points - had.get(old.name, 0)
            # A series whose last point moved was not left waiting for its next.
            revision, due = old.revision + 1, old.due if end == old.end else NOT_DUE
            revised.append(Extent(old.name, revision, revision, start, end, points, due))
        return revised


def repacked(connection: sa.Connection, rows: pl.DataFrame) -> list[Packed]:
    """New chunks for stored rows."""
    return [chunk for each in reading.cells(connection, rows, Notation()) for chunk in repack(each)]


def repack(stored: Stored) -> Iterator[Packed]:
    """Live rows of different days stay apart, so that they expire on time."""
    days: defaultdict[date | None, list[int]] = defaultdict(list)
    for chunk, arrived_at in stored.arrivals.items():
        days[arrived_at.date() if stored.origin in LIVE else None].append(chunk)
    for ids in days.values():
        rows, arrived_at = (
            stored.rows.filter(pl.col("chunk").is_in(ids)),
            max(stored.arrivals[each] for each in ids),
        )
        for packed in chunks.pack(stored.table, rows, stored.origin, stored.layout):
            yield packed._replace(arrived_at=arrived_at)
