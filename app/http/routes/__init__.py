"""One thin module per resource."""

from typing import Any

from fastapi import FastAPI

from app.http import problems
from app.http.routes import (
    dashboard,
    detectors,
    downtime,
    health,
    incidents,
    jobs,
    keys,
    labels,
    monitoring,
    review,
    scoring,
    series,
    threshold,
    uploads,
    versions,
    webhooks,
)

_PROBLEM: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "A problem document whose `detail` names the cause.",
        "content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}},
    }
}


def add_all(api: FastAPI) -> None:
    resources = (
        detectors,
        uploads,
        labels,
        jobs,
        scoring,
        threshold,
        versions,
        review,
        series,
        incidents,
        downtime,
        monitoring,
        keys,
        webhooks,
    )
    for resource in resources:
        api.include_router(resource.router, responses=_PROBLEM)
    api.include_router(health.router)
    dashboard.mount(api)
    describe = api.openapi

    def describe_with_replies() -> dict[str, Any]:
        """FastAPI finds the schemas of pydantic's types alone."""
        document = describe()
        schemas = document["components"]["schemas"]
        schemas |= scoring.REPLY_SCHEMAS | schemas
        return document

    api.openapi = describe_with_replies  # type: ignore[method-assign]
