from datetime import datetime
from typing import Any

import polars as pl
import sqlalchemy as sa
from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.http.replies.tables import CSV, table_reply, wanted_format
from app.http.routes.common import Page, Paged, Strict, TheCaller, TheService, router_for
from app.review.labeling import LabelIn, apply_labels
from models.table.labels import LABEL_NAMES, LabelName
from models.table.times import to_datetime
from store import detectors, labels
from store.db.paging import Window

router = router_for("labels")

_EVERYTHING = Window(limit=2**31)


class LabelsIn(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"labels": [{"record_id": "1-17", "label": "anomaly"}]}]}
    )

    labels: list[LabelIn] = Field(min_length=1, max_length=100_000)


class LabelCounts(BaseModel):
    anomaly: int
    normal: int
    cleared: int


class LabelOut(BaseModel):
    record_id: str | None
    series: str | None
    start: datetime | None
    end: datetime | None
    label: LabelName | None
    author: str
    created_at: datetime


def _shown(row: sa.Row[Any]) -> dict[str, Any]:
    ranged = row.record_id is None
    return {
        "record_id": row.record_id,
        "series": row.series or None,
        "start": to_datetime(row.start) if ranged else None,
        "end": to_datetime(row.end) if ranged else None,
        "label": LABEL_NAMES[row.label],
        "author": row.author,
        "created_at": row.created_at,
    }


@router.post("/detectors/{name}/labels")
def set_labels(name: str, body: LabelsIn, service: TheService, caller: TheCaller) -> LabelCounts:
    """Label stored records or time ranges. The latest label wins; all are set, or none."""
    apply_labels(service, name, body.labels, caller.author)
    given = [each.label for each in body.labels]
    return LabelCounts(
        anomaly=given.count("anomaly"), normal=given.count("normal"), cleared=given.count(None)
    )


@router.get(
    "/detectors/{name}/labels",
    response_model=Page[LabelOut],
    responses={200: {"content": {CSV: {}}}},
)
def list_labels(
    name: str, request: Request, service: TheService, window: Paged
) -> Response | dict[str, Any]:
    """Newest first. `Accept: text/csv` exports them all at once."""
    media_type = wanted_format(request.headers.get("accept", ""))
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        rows, cursor = labels.listing(
            connection, detector.id, _EVERYTHING if media_type else window
        )
    items = [_shown(row) for row in rows]
    if not media_type:
        return {"items": items, "next_cursor": cursor}
    keys = ["series", "start", "end"] if detector.is_series else ["record_id"]
    frame = pl.DataFrame(
        {each: [item[each] for item in items] for each in (*keys, "label", "author", "created_at")}
    )
    return table_reply(frame, media_type, {})
