from datetime import datetime
from typing import Annotated, Any

import polars as pl
from fastapi import Path, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.http.replies.tables import CSV, table_reply, wanted_format
from app.http.routes.common import Page, Paged, Strict, TheCaller, TheService, router_for
from app.review.labeling import LabelIn, apply_labels, undo_labels
from models.table.labels import LABEL_NAMES, LabelName
from models.table.reader import SOLE_SERIES
from store import detectors, labels
from store.detectors import Detector, turn_of

router = router_for("labels")


class LabelsIn(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"labels": [{"record_id": "1-17", "label": "anomaly"}]}]}
    )

    labels: list[LabelIn] = Field(min_length=1, max_length=100_000)


class LabelCounts(BaseModel):
    anomaly: int
    normal: int
    cleared: int
    change_id: int | None = Field(description="Undoes these labels. Null if any was a clearing.")


class LabelOut(BaseModel):
    record_id: str | None = None
    series: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    label: LabelName
    author: str
    created_at: datetime


def _shown(detector: Detector, found: pl.DataFrame) -> pl.DataFrame:
    """With the fields that name this kind's rows."""
    shown = found.with_columns(
        pl.col("start", "end").cast(pl.Datetime("us", "UTC")),
        pl.col("label").replace_strict(LABEL_NAMES, return_dtype=pl.String),
        record_id="key",
        series=pl.col("key").replace(SOLE_SERIES, None),
    )
    return shown.select(*detector.kind.label_fields, "label", "author", "created_at")


@router.post("/detectors/{name}/labels")
def set_labels(name: str, body: LabelsIn, service: TheService, caller: TheCaller) -> LabelCounts:
    """Label stored records or time ranges. The latest label wins; all are set, or none."""
    change = apply_labels(service, name, body.labels, caller.author)
    given = [each.label for each in body.labels]
    return LabelCounts(
        anomaly=given.count("anomaly"),
        normal=given.count("normal"),
        cleared=given.count(None),
        change_id=change,
    )


@router.get(
    "/detectors/{name}/labels",
    response_model=Page[LabelOut],
    responses={200: {"content": {CSV: {}}}},
)
def list_labels(
    name: str, request: Request, service: TheService, window: Paged
) -> Response | dict[str, Any]:
    """The labels in force, newest first. `Accept: text/csv` exports them all at once."""
    media_type = wanted_format(request.headers.get("accept", ""))
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        if media_type:
            return table_reply(_shown(detector, labels.every(connection, detector)), media_type, {})
        found, cursor = labels.listing(connection, detector, window)
    return {"items": _shown(detector, found).to_dicts(), "next_cursor": cursor}


@router.delete("/detectors/{name}/labels/{change_id}", status_code=204)
def undo_change(
    name: str,
    change_id: Annotated[int, Path(ge=1, lt=2**59)],
    service: TheService,
    caller: TheCaller,
) -> None:
    """Take back the labels that one request set. Those that they replaced are in force again."""
    with turn_of(service.database, name) as (turn, detector):
        undo_labels(turn, detector, change_id, caller.author)
