from datetime import datetime
from typing import Any

from pydantic import BaseModel

from app.http.routes.common import Page, Paged, TheService, router_for
from models.monitoring.drift import Drift
from store import audit, detectors

router = router_for("monitoring")


class Change(BaseModel):
    created_at: datetime
    author: str
    action: str
    detail: dict[str, Any]


@router.get("/detectors/{name}/drift")
def get_drift(name: str, service: TheService) -> Drift:
    """The last 2,000 or so scored records, against the active version's training data."""
    service.drift.write()
    return service.drift.measure(service.registry.require(name))


@router.get("/detectors/{name}/audit")
def list_changes(name: str, service: TheService, window: Paged) -> Page[Change]:
    """Which key changed the threshold, the active version, labels or settings. Newest first."""
    with service.database.read() as connection:
        found, cursor = audit.listing(connection, detectors.get(connection, name).id, window)
    return Page(items=[Change(**each._asdict()) for each in found], next_cursor=cursor)
