from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from app.http.routes.common import Page, Paged, TheCaller, TheService, needs, router_for
from app.ingest.settings import change_settings
from models.errors import Notice
from models.kinds import KINDS
from models.settings import DetectorSettings
from models.table.quality import Quality, combined_quality
from models.table.schema import Column, KindName
from store import audit, catalog, detectors, uploads
from store.catalog import Counts
from store.detectors import Detector

router = router_for("detectors")

_DELETES_DATA = ("traffic_days", "keep_versions")


class NewDetector(DetectorSettings):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "payments", "kind": "tabular"}]}
    )

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]
    kind: KindName = "tabular"


class SettingsChange(DetectorSettings):
    """Only the fields that are given change."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"column_types": {"zip": "category"}}]}
    )


class _Identity(BaseModel):
    name: str
    kind: KindName


class DetectorOut(DetectorSettings, _Identity):
    created_at: datetime
    active_version: int | None
    next_retrain_at: datetime | None
    counts: Counts
    columns: list[Column] = Field(serialization_alias="schema")
    quality: Quality
    warnings: list[Notice]


def _shown(connection: sa.Connection, detector: Detector) -> DetectorOut:
    reports = [Quality(**each.quality) for each in uploads.every(connection, detector.id)]
    return DetectorOut(
        name=detector.name,
        kind=detector.kind.name,
        created_at=detector.created_at,
        active_version=detector.active_version,
        next_retrain_at=detector.next_retrain_at,
        counts=catalog.counts(connection, detector),
        columns=detector.columns,
        quality=combined_quality(reports, detector.columns),
        warnings=detector.settings.unmatched(detector.columns),
        **detector.settings.model_dump(),
    )


@router.post("/detectors", status_code=201)
def create_detector(new: NewDetector, service: TheService) -> DetectorOut:
    settings = KINDS[new.kind].settings(new.model_dump(exclude={"name", "kind"}))
    with service.database.write() as connection:
        return _shown(connection, detectors.create(connection, new.name, new.kind, settings))


@router.get("/detectors")
def list_detectors(service: TheService, window: Paged) -> Page[DetectorOut]:
    with service.database.read() as connection:
        found, cursor = detectors.listing(connection, window)
        return Page(items=[_shown(connection, each) for each in found], next_cursor=cursor)


@router.get("/detectors/{name}")
def get_detector(name: str, service: TheService) -> DetectorOut:
    """Its settings, schema, counts, data quality and active version."""
    with service.database.read() as connection:
        return _shown(connection, detectors.get(connection, name))


@router.patch("/detectors/{name}")
def change_detector(
    name: str, change: SettingsChange, service: TheService, caller: TheCaller
) -> DetectorOut:
    """Correct column types and roles without uploading again. Retention is for admins to change."""
    given = change.model_dump(exclude_unset=True)
    with service.database.write() as connection:
        detector = detectors.get(connection, name, lock=True)
        label_column = given.get("label_column", detector.settings.label_column)
        current = detector.settings.with_label_column(label_column).model_dump()
        if any(given.get(each, current[each]) != current[each] for each in _DELETES_DATA):
            caller.require("admin")
        change_settings(
            connection, detector, detector.kind.settings(current | given), caller.author
        )
        audit.record(connection, detector.id, caller.author, "settings.changed", given)
    service.registry.refresh(name)
    return get_detector(name, service)


@router.delete("/detectors/{name}", status_code=204, dependencies=needs("admin"))
def delete_detector(name: str, service: TheService) -> None:
    """With all its records, labels, jobs and versions. For admins."""
    with service.database.write() as connection:
        detectors.delete(connection, detectors.get(connection, name).id)
    service.registry.refresh(name)
