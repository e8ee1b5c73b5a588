"""Check labels against what a detector holds, and add them to its log."""

import time
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.review.spans import Key, Stamp, read_names, read_spans
from app.service import POLL_SECONDS, Service
from models.arrays import UNLABELED
from models.errors import BadInput, NotFound, listed, quoted
from models.history.labels import NO_ENTRIES, as_entries
from models.history.relabeling import Amendment, give
from models.history.rows import SPANS, Origin, locate, spans_of
from models.table.labels import LABEL_VALUES, LabelName
from store import audit, labels
from store.db.connection import Database, Turn
from store.db.tables import now
from store.detectors import Detector, turn_of
from store.history.editing import NEXT_TICK, Edit

_ADVICE = "To add anomalies that are not stored yet, upload them to the detector's anomalies."


class LabelIn(BaseModel):
    """A `record_id`; or for series, `start` and `end`, both included."""

    model_config = ConfigDict(extra="forbid")

    record_id: Key | None = None
    series: Key | Literal[""] | None = None
    start: Stamp | None = None
    end: Stamp | None = None
    label: LabelName | None = Field(description="Null clears the label.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if (self.record_id is None) == (self.start is None or self.end is None):
            raise ValueError("give either record_id, or start and end")
        return self


def apply_labels(service: Service, name: str, given: list[LabelIn], author: str) -> int | None:
    """Returns the id to undo them by, unless one of them clears a label."""
    service.flagged.write()
    try:
        return _apply(service.database, name, given, author)
    except _NoSuchRecord:
        # A record flagged a moment ago may still be in another process's buffer.
        time.sleep(3 * POLL_SECONDS)
        return _apply(service.database, name, given, author)


class _NoSuchRecord(BadInput):
    pass


def _apply(database: Database, name: str, given: list[LabelIn], author: str) -> int | None:
    with turn_of(database, name) as (turn, detector):
        by_id = [each.record_id is not None for each in given]
        if set(by_id) != {"record_id" in detector.kind.label_fields}:
            raise BadInput("Label a series by start and end, and a table by record_id.")
        targets = (_records if by_id[0] else _ranges)(detector, given)
        return give_labels(turn, detector, targets, [each.label for each in given], author, given)


def give_labels(
    turn: Turn,
    detector: Detector,
    targets: pl.DataFrame,
    names: list[LabelName | None],
    author: str,
    given: Sequence[LabelIn] = (),
) -> int | None:
    """`targets` are spans. A refusal quotes `given`."""
    values = pl.Series([LABEL_VALUES[name] for name in names], dtype=pl.Int8)
    # Whether a clearing matches an entry shows only when all of that entry's points are read.
    touched = labels.live(turn.connection, detector.id, targets.filter(values == UNLABELED))
    edit = Edit(turn.connection, detector, pl.concat([targets, touched[SPANS.names()]]))
    starts, stops = locate(edit.rows, targets)
    if missing := [given[at] for at in np.flatnonzero(starts == stops).tolist()]:
        raise _refusal(missing)
    targets = targets.with_columns(
        label=values, rank=np.arange(NEXT_TICK, NEXT_TICK + len(targets))
    )
    if "record_id" in detector.kind.label_fields:
        # A label goes to the latest values under an id.
        latest = edit.rows.group_by("key").agg(
            pl.col("row").sort_by(pl.col("origin") != Origin.PARTIAL, "row").last()
        )
        targets = targets.join(latest, on="key", maintain_order="left").with_columns(
            first_row="row", last_row="row"
        )
    entries = as_entries(targets, change=NEXT_TICK, author=author, created_at=now())
    plan = edit.adding(amendment=give(entries, edit.entries, edit.records))
    plan.ticks = len(targets)
    change = plan.write(turn.write(), detector.id)
    audit.record(turn.connection, detector.id, author, "labels.changed", {"labels": len(targets)})
    return None if None in names else change


def undo_labels(turn: Turn, detector: Detector, change: int, author: str) -> None:
    """What was in force before them is so again."""
    entries = labels.of_change(turn.connection, detector.id, change).filter(
        pl.col("upload_id").is_null()
    )
    if entries.is_empty():
        raise NotFound(f"The detector has no labels of the change {change}.")
    plan = Edit(turn.connection, detector, entries).adding(
        amendment=Amendment(entries["id"].to_list(), NO_ENTRIES)
    )
    plan.write(turn.write(), detector.id)
    audit.record(turn.connection, detector.id, author, "labels.undone", {"labels": len(entries)})


def _records(detector: Detector, given: list[LabelIn]) -> pl.DataFrame:
    return spans_of((key, 0, 0) for key in read_names([each.record_id for each in given]))


def _ranges(detector: Detector, given: list[LabelIn]) -> pl.DataFrame:
    if detector.settings.series_column and any(each.series is None for each in given):
        raise BadInput("The detector has a series_column, so each label needs its series.")
    names = read_names([each.series if detector.settings.series_column else None for each in given])
    spans = read_spans(detector, [(each.start, each.end) for each in given])
    return spans_of((series, *span) for series, span in zip(names, spans, strict=True))


def _refusal(missing: list[LabelIn]) -> BadInput:
    if (miss := missing[0]).record_id is not None:
        ids = sorted({str(each.record_id) for each in missing})
        return _NoSuchRecord(f"No record has the id {listed(ids)}. {_ADVICE}")
    of_series = f" of the series {quoted(miss.series)}" if miss.series else ""
    return BadInput(
        f"No point{of_series} lies from {quoted(miss.start)} to {quoted(miss.end)}. {_ADVICE}"
    )
