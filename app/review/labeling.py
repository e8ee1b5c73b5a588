"""Check labels against what a detector holds, and add them to its log."""

import time
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import polars as pl
import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.service import POLL_SECONDS, Service
from models.errors import BadInput, listed, quoted
from models.settings import Text
from models.table.cells import column_of
from models.table.labels import LABEL_VALUES, LabelName
from models.table.notation import read_instants
from models.table.reader import SOLE_SERIES
from models.table.schema import Column, with_role
from models.table.text import read_keys
from store import audit, catalog, detectors, flagged, history, labels
from store.detectors import Detector

_ADVICE = "To add anomalies that are not stored yet, upload them to the detector's anomalies."

Stamp = Annotated[Text | int | float, Field(examples=["2024-03-01T10:00:00Z"])]
Key = Text | int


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


def apply_labels(service: Service, name: str, given: list[LabelIn], author: str) -> None:
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
    if any((each.record_id is None) != detector.is_series for each in given):
        raise BadInput("Label a series by start and end, and a table by record_id.")
    targets = (
        _ranges(service, detector, given)
        if detector.is_series
        else _records(service, detector, given)
    )
    with service.database.write() as connection:
        add(
            connection,
            detector,
            targets.with_columns(label=pl.Series([LABEL_VALUES[each.label] for each in given])),
            author,
        )


def add(connection: sa.Connection, detector: Detector, rows: pl.DataFrame, author: str) -> None:
    # Under the lock, label ids rise in the order of their commits, so a job can tell what it saw.
    detectors.get(connection, detector.id, lock=True)
    labels.add(connection, detector.id, rows, author)
    audit.record(connection, detector.id, author, "labels.changed", {"labels": len(rows)})


def _ranges(service: Service, detector: Detector, given: list[LabelIn]) -> pl.DataFrame:
    if detector.settings.series_column and any(each.series is None for each in given):
        raise BadInput("The detector has a series_column, so each label needs its series.")
    names = read_names([each.series if detector.settings.series_column else None for each in given])
    spans = read_spans(detector, [(each.start, each.end) for each in given])
    targets = [(series, *span) for series, span in zip(names, spans, strict=True)]
    with service.database.read() as connection:
        found = history.has_points(connection, detector, targets)
    if not all(found):
        miss = given[found.index(False)]
        of_series = f" of the series {quoted(miss.series)}" if miss.series else ""
        raise BadInput(
            f"No point{of_series} lies from {quoted(miss.start)} to {quoted(miss.end)}. {_ADVICE}"
        )
    return pl.DataFrame(targets, ["series", "start", "end"], orient="row")


def _records(service: Service, detector: Detector, given: list[LabelIn]) -> pl.DataFrame:
    ids = pl.Series("record_id", read_names([each.record_id for each in given]))
    with service.database.read() as connection:
        stored = catalog.uploaded(connection, detector)["record_id"]
    unknown = sorted(set(ids) - set(stored.filter(stored.is_in(ids.implode()))))
    service.flagged.write()
    # A record flagged a moment ago may still be in another process's buffer.
    for pause in (0, 3 * POLL_SECONDS):
        if unknown:
            time.sleep(pause)
            with service.database.read() as connection:
                unknown = sorted(set(unknown) - flagged.existing(connection, detector.id, unknown))
    if unknown:
        raise BadInput(f"No record has the id {listed(unknown)}. {_ADVICE}")
    return ids.to_frame()


def read_spans(detector: Detector, ends: Sequence[tuple[object, object]]) -> list[tuple[int, int]]:
    column = with_role(detector.columns, "timestamp") or Column("timestamp", "time")
    cells = column_of("", [end for pair in ends for end in pair])
    instants = read_instants(column, cells, detector.settings.notation)[0].to_list()
    if None in instants:
        raise BadInput(f"{quoted(cells[instants.index(None)])} is not a time. Use ISO 8601.")
    spans = list(zip(instants[::2], instants[1::2], strict=True))
    for (start, end), written in zip(spans, ends, strict=True):
        if start > end:
            raise BadInput(f"The range that starts at {quoted(written[0])} ends before it starts.")
    return spans


def read_names(cells: Sequence[object]) -> list[str]:
    """Record ids or series names, as uploads store them."""
    return read_keys(column_of("", cells)).fill_null(SOLE_SERIES).to_list()
