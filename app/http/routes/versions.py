from datetime import datetime
from typing import Any

import sqlalchemy as sa
from fastapi import Response
from pydantic import BaseModel, Field

from app.http.routes.common import Page, Paged, Serial, TheCaller, TheService, router_for
from app.service import Service
from models.checkpoint import archive
from models.monitoring.evaluation import Report
from models.table.schema import Column
from store import detectors, versions
from store.detectors import Detector

router = router_for("versions")

_ZIP = "application/zip"


class VersionOut(BaseModel):
    version: int
    active: bool
    job_id: str
    created_at: datetime
    options: dict[str, Any]
    context_points: int | None = Field(description="How many earlier points a score can depend on.")
    columns: list[Column] = Field(serialization_alias="schema")
    report: Report


def _shown(detector: Detector, row: sa.Row[Any]) -> VersionOut:
    return VersionOut(
        version=row.number, active=row.number == detector.active_version, **row._asdict()
    )


@router.get("/detectors/{name}/versions")
def list_versions(name: str, service: TheService, window: Paged) -> Page[VersionOut]:
    """Newest first."""
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        found, cursor = versions.listing(connection, detector.id, window)
    return Page(items=[_shown(detector, each) for each in found], next_cursor=cursor)


@router.get("/detectors/{name}/versions/{number}")
def get_version(name: str, number: Serial, service: TheService) -> VersionOut:
    with service.database.read() as connection:
        detector = detectors.get(connection, name)
        return _shown(detector, versions.get(connection, detector.id, number))


@router.post("/detectors/{name}/versions/{number}/activate")
def activate_version(
    name: str, number: Serial, service: TheService, caller: TheCaller
) -> VersionOut:
    """Serve this version from now on. One that does not load is refused."""
    archive.load(_checkpoint(service, name, number))
    with service.database.write() as connection:
        versions.activate(
            connection, detectors.get(connection, name, lock=True), number, caller.author
        )
    service.registry.refresh(name)
    return get_version(name, number, service)


@router.get(
    "/detectors/{name}/versions/{number}/checkpoint",
    response_class=Response,
    responses={200: {"content": {_ZIP: {}}}},
)
def download_checkpoint(name: str, number: Serial, service: TheService) -> Response:
    """A zip of `manifest.json` and `model.onnx`."""
    content = _checkpoint(service, name, number)
    headers = {"Content-Disposition": f'attachment; filename="{name}-v{number}.zip"'}
    return Response(content, headers=headers, media_type=_ZIP)


def _checkpoint(service: Service, name: str, number: int) -> bytes:
    with service.database.read() as connection:
        return versions.checkpoint(connection, detectors.get(connection, name).id, number)
