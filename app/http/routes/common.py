"""What the routes share: the service, the caller's role, and the shape of lists."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict

from app.access import Caller, Role
from app.readers.formats import ARROW, PARQUET, XLSX
from app.service import Service
from models.errors import BadInput
from store.db.paging import Window
from store.detectors import Detector

# The gate has checked the key by now; this only tells /docs to ask for one.
_BEARER = Depends(HTTPBearer(auto_error=False))


async def _service(request: Request) -> Service:
    return request.scope["service"]


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


async def _window(
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    cursor: Annotated[str | None, Query(description="The last page's `next_cursor`.")] = None,
) -> Window:
    return Window(limit, cursor)


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
Paged = Annotated[Window, Depends(_window)]
Serial = Annotated[int, Path(ge=1, lt=2**31)]


def needs(role: Role) -> list[Any]:
    async def check(caller: TheCaller) -> None:
        caller.require(role)

    return [_BEARER, Depends(check)]


def router_for(tag: str, role: Role = "analyst") -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], dependencies=needs(role))


class Page[Item](BaseModel):
    items: list[Item]
    next_cursor: str | None


class Strict(BaseModel):
    """A request body: a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid")


def require_series(detector: Detector) -> Detector:
    if not detector.is_series:
        raise BadInput("This is for detectors of the kind 'timeseries', and this one is tabular.")
    return detector


def table_body(example: list[dict[str, Any]]) -> dict[str, Any]:
    """The OpenAPI description of a body that the readers take."""
    cell = {"type": ["number", "string", "boolean", "null"]}
    records = {"type": "array", "items": {"type": "object", "additionalProperties": cell}}
    wrapped = {"type": "object", "properties": {"records": records}, "required": ["records"]}
    binary = {"type": "string", "format": "binary"}
    lines = [",".join(example[0]), *(",".join(map(str, each.values())) for each in example)]
    content = {
        "application/json": {
            "schema": {"anyOf": [wrapped, records]},
            "example": {"records": example},
        },
        "text/csv": {"schema": {"type": "string"}, "example": "\n".join(lines)},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": binary}, "required": ["file"]}
        },
        **{each: {"schema": binary} for each in ("application/x-ndjson", PARQUET, ARROW, XLSX)},
    }
    return {"requestBody": {"required": True, "content": content}}


EXAMPLE_RECORDS = [
    {"amount": 25.9, "country": "DE", "new_card": False},
    {"amount": 4100, "country": "NA", "new_card": True},
]
