"""What streamed points do to labels: they bring some, land under others, and extend verdicts."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from app.ingest.checking import require_label_column
from app.serving.context import Context
from models.arrays import UNLABELED, Labels
from models.errors import BadInput, quoted
from models.history.labels import NO_ENTRIES, as_entries, carried_by
from models.history.relabeling import Amendment
from models.history.rows import SPANS, Origin, spans_around, spans_of
from models.series.incidents import Advanced, Incident
from models.table.cells import Table, match_names
from models.table.labels import read_labels
from models.table.reader import Reader
from models.table.schema import Column
from store.db.tables import now
from store.detectors import Detector
from store.history.editing import NEXT_TICK, Edit, Plan
from store.history.totals import Extent


class Carried(NamedTuple):
    """The labels that came in a request, one for each of its rows."""

    labels: Labels
    author: str


@dataclass(frozen=True)
class Labeling:
    """Where a request has its labels."""

    column: str
    zeros_are_normal: bool
    author: str

    def read(self, table: Table, scored: list[Column]) -> Carried:
        require_label_column(table, self.column)
        if match_names([self.column], [each.name for each in scored]):
            raise BadInput(
                f"The version reads {quoted(self.column)}, so it cannot be the label column."
            )
        reader = Reader(table, [Column(self.column, "category", "label")])
        return Carried(read_labels(reader, zeros_are_normal=self.zeros_are_normal), self.author)


def plan_labels(
    connection: sa.Connection,
    detector: Detector,
    rows: pl.DataFrame,
    contexts: list[Context],
    changed: list[Advanced],
    carried: Carried | None,
) -> Plan:
    """`rows` are the new ones, with their `position` in the request."""
    extents = {each.extent.name: each.extent for each in contexts}
    labeled_until = {each.extent.name: each.labeled_until for each in contexts}
    given = NO_ENTRIES
    if carried:
        tick = NEXT_TICK + len(rows)
        found = carried_by(rows, carried.labels[rows["position"].to_numpy()])
        given = as_entries(found, rank=tick, change=tick, author=carried.author, created_at=now())
    grown = [(parts[0], whole) for whole, parts in changed if len(parts) == 1]
    spans = [
        *((key, start, end) for key, start, end in spans_around(rows).iter_rows()),
        *((old.series, new.start, old.start) for old, new in grown if new.start < old.start),
        *((old.series, old.end, new.end) for old, new in grown if new.end > old.end),
        *((key, extents[key].end, extents[key].end) for key in set(given["key"])),
    ]
    keys = {key for key, start, _ in spans if start <= labeled_until[key]} | set(given["key"])
    edit = Edit(connection, detector, spans_of(span for span in spans if span[0] in keys))
    withdrawn, added = _extend_verdicts(edit.entries, grown)
    continued, given = _continue_stretches(edit.entries, given, rows, extents)
    ours = rows.filter(pl.col("key").is_in(keys)).with_columns(
        origin=pl.lit(Origin.STREAMED, pl.Int8)
    )
    return edit.adding(ours, Amendment(withdrawn + continued, pl.concat([added, given])))


def _extend_verdicts(entries: pl.DataFrame, grown: list[tuple[Incident, Incident]]) -> Amendment:
    """A range that is exactly an incident is the verdict on it, and grows as that does."""
    ends = [
        (old.series, old.start, old.end, new.start, new.end)
        for old, new in grown
        if (old.start, old.end) != (new.start, new.end)
    ]
    spans = pl.DataFrame(ends, {**SPANS, "new_start": pl.Int64, "new_end": pl.Int64}, orient="row")
    verdicts = entries.filter(pl.col("first_row").is_null(), pl.col("label") != UNLABELED).join(
        spans, on=SPANS.names()
    )
    wider = verdicts.with_columns(start="new_start", end="new_end")
    return Amendment(verdicts["id"].to_list(), as_entries(wider, id=None))


def _continue_stretches(
    entries: pl.DataFrame, given: pl.DataFrame, rows: pl.DataFrame, extents: dict[str, Extent]
) -> Amendment:
    """A fault that is streamed a point at a time is one range too."""
    # Only if nothing was put into the series since its last point: the range must hold no stranger.
    seams = spans_of(
        (key, first, extent.end)
        for key, first, _ in spans_around(rows).iter_rows()
        if first > (extent := extents[key]).end and extent.edited < extent.revision
    )
    streamed = entries.filter(pl.col("upload_id").is_null(), pl.col("first_row").is_not_null())
    following = given.join(seams.rename({"end": "seam"}), on=["key", "start"])
    pairs = streamed.join(
        following,
        left_on=["key", "end", "label", "author"],
        right_on=["key", "seam", "label", "author"],
    )
    longer = pairs.with_columns(end="end_right", last_row="last_row_right")
    others = given.join(pairs.select("key", start="start_right"), on=["key", "start"], how="anti")
    return Amendment(pairs["id"].to_list(), pl.concat([as_entries(longer, id=None), others]))
