from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from app.http.routes.common import TheService, needs
from app.serving import metrics
from store import trainers
from store.db.connection import Unavailable

router = APIRouter(tags=["health"])


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"]
    degraded: bool
    database: bool
    trainers: int | None = Field(description="Live trainers. The API is ready without one.")
    loaded_detectors: int
    broken_checkpoints: int


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"model": Readiness}})
def readyz(service: TheService, response: Response) -> Readiness:
    """200, marked degraded, while loaded models can score without the database."""
    try:
        with service.database.read() as connection:
            living = len(trainers.alive(connection, service.settings.trainer_timeout))
    except Unavailable:
        living = None
    loaded, broken = len(service.registry.served), len(service.registry.broken)
    degraded = living is None or broken > 0
    useless = living is None and not loaded
    response.status_code = 503 if useless else 200
    return Readiness(
        status="unavailable" if useless else "degraded" if degraded else "ready",
        degraded=degraded,
        database=living is not None,
        trainers=living,
        loaded_detectors=loaded,
        broken_checkpoints=broken,
    )


@router.get("/metrics", response_class=Response, dependencies=needs("score"))
def prometheus_metrics(service: TheService) -> Response:
    """For Prometheus. Any key will do."""
    return Response(
        metrics.exposition(service.database, service.settings.trainer_timeout),
        media_type=CONTENT_TYPE_LATEST,
    )
