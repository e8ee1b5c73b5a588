from contextlib import closing
from datetime import datetime
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import Header, Query, Request
from pydantic import BaseModel, Field

from app.http.bodies import receive
from app.http.routes.common import (
    EXAMPLE_RECORDS,
    Page,
    Paged,
    Serial,
    TheCaller,
    TheService,
    router_for,
    table_body,
)
from app.ingest.preview import Preview, preview
from app.ingest.take_back import take_back
from app.ingest.upload import Upload, earlier_try, ingest
from app.readers.formats import Body, read_table
from app.readers.source import TableOptions
from models.errors import Notice
from models.settings import Text
from models.table.quality import Quality
from store import audit, detectors, uploads

router = router_for("uploads")

IdempotencyKey = Annotated[
    str | None, Header(max_length=200, description="A retry with the same key adds nothing twice.")
]


class UploadOptions(TableOptions):
    label_column: Text | None = Field(None, description="Remembered, and never a feature.")
    zeros: Literal["unlabeled", "normal"] = Field(
        "unlabeled", description="What 0, false and no mean there."
    )


class UploadOut(BaseModel):
    upload_id: int
    kind: Literal["records", "anomalies"]
    rows: int
    created_at: datetime
    quality: Quality
    warnings: list[Notice]


def _shown(upload: sa.Row[Any]) -> UploadOut:
    return UploadOut(upload_id=upload.id, **upload._asdict())


@router.post(
    "/detectors/{name}/records", status_code=201, openapi_extra=table_body(EXAMPLE_RECORDS)
)
async def upload_records(
    name: str,
    request: Request,
    options: Annotated[UploadOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> UploadOut:
    """Unlabeled records, or records with a label column. All rows are stored, or none."""
    return await _upload(name, request, options, idempotency_key, all_anomalies=False)


@router.post(
    "/detectors/{name}/anomalies", status_code=201, openapi_extra=table_body(EXAMPLE_RECORDS[1:])
)
async def upload_anomalies(
    name: str,
    request: Request,
    options: Annotated[UploadOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> UploadOut:
    """A table whose every row is a labeled anomaly."""
    return await _upload(name, request, options, idempotency_key, all_anomalies=True)


async def _upload(
    name: str, request: Request, options: UploadOptions, key: str | None, *, all_anomalies: bool
) -> UploadOut:
    service, author = request.scope["service"], request.scope["caller"].author

    def store(body: Body) -> sa.Row[Any]:
        fingerprint = (
            f"{all_anomalies} {options.model_dump_json(exclude_defaults=True)} {body.fingerprint()}"
            if key
            else None
        )
        with service.database.read() as connection:
            if earlier := earlier_try(
                connection, detectors.get(connection, name), key, fingerprint
            ):
                return earlier
        table = read_table(body, options, service.max_body_bytes)
        upload = Upload(
            table,
            all_anomalies,
            author,
            options.label_column,
            options.zeros == "normal",
            key or None,
            fingerprint,
        )
        stored = ingest(service.database, name, upload)
        service.registry.refresh(name)
        return stored

    with closing(await receive(request)) as body:
        return _shown(await service.in_thread(store, body, bulk=body.is_large))


@router.post("/preview", openapi_extra=table_body(EXAMPLE_RECORDS))
async def preview_file(
    request: Request, service: TheService, options: Annotated[TableOptions, Query()]
) -> Preview:
    """A file's columns, and guesses at its settings. Of a text file, the first 256 KiB will do."""

    def look(body: Body) -> Preview:
        return preview(read_table(body, options, service.max_body_bytes, glance=True))

    with closing(await receive(request)) as body:
        return await service.in_thread(look, body, bulk=body.is_large)


@router.get("/detectors/{name}/uploads")
def list_uploads(name: str, service: TheService, window: Paged) -> Page[UploadOut]:
    with service.database.read() as connection:
        found, cursor = uploads.listing(connection, detectors.get(connection, name).id, window)
    return Page(items=[_shown(each) for each in found], next_cursor=cursor)


@router.delete("/detectors/{name}/uploads/{upload_id}", status_code=204)
def delete_upload(name: str, upload_id: Serial, service: TheService, caller: TheCaller) -> None:
    """Take a wrong upload back, with the labels that came in it."""
    with service.database.write() as connection:
        detector = detectors.get(connection, name, lock=True)
        take_back(connection, detector, upload_id)
        audit.record(
            connection, detector.id, caller.author, "upload.deleted", {"upload_id": upload_id}
        )
    service.registry.refresh(name)
