"""`score` and `stream`. The gate calls these directly; the router only describes them."""

from contextlib import closing
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field, ValidationError

from app.http.problems import field_faults
from app.http.replies.tables import CSV
from app.http.routes.common import EXAMPLE_RECORDS, require_series, router_for, table_body
from app.http.scoring import (
    ScoreOptions,
    StreamOptions,
    is_plain_json,
    read_any_batch,
    reply,
    stream_untrained,
)
from app.readers.formats import ARROW, Body, receive
from app.service import Service
from app.serving import streaming
from app.serving.registry import Untrained
from app.serving.scored import score_batch
from models.checkpoint.reasons import Reason, Resemblance
from models.errors import BadInput, Notice
from store import detectors

router = router_for("scoring", role="score")


# Smaller bodies are scored on the event loop: the hop to a thread would cost more than they do.
_INLINE_BYTES = 32_000
_NO_OPTIONS = ScoreOptions()


class Result(BaseModel):
    score: float | None = Field(
        description="From 0 to 1. Null for a point with too little context."
    )
    is_anomaly: bool | None
    record_id: str | None = Field(
        None, description="The record's id; for a flagged one, an id to label it by."
    )
    series: str | None = None
    timestamp: str | float | None = None
    reasons: list[Reason] | None = None
    resembles: Resemblance | None = None


class Scores(BaseModel):
    version: int | None
    threshold: float | None
    warnings: list[Notice]
    results: list[Result] = Field(description="In the request's order.")


def _described(options: type[BaseModel], example: list[dict[str, Any]]) -> dict[str, Any]:
    fields = options.model_json_schema()["properties"]
    parameters = [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}]
    parameters += [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in fields.items()
    ]
    return {
        "response_model": Scores,
        "responses": {200: {"content": {CSV: {}, ARROW: {}}}},
        "openapi_extra": table_body(example) | {"parameters": parameters},
    }


def _options[Options: StreamOptions](request: Request, kind: type[Options]) -> Options:
    try:
        return kind.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise BadInput(field_faults(error)) from error


@router.post("/detectors/{name}/score", **_described(ScoreOptions, EXAMPLE_RECORDS))
async def score(request: Request) -> Response:
    """Scores and verdicts. For series, the context comes from this request alone."""
    scope = request.scope
    service: Service = scope["service"]
    name, headers = scope["path_params"]["name"], scope["header_map"]
    options = _options(request, ScoreOptions) if scope["query_string"] else _NO_OPTIONS
    accept, content_type = (
        headers.get(each, b"").decode("latin-1") for each in (b"accept", b"content-type")
    )
    served = service.registry.served.get(name)
    if served is None or options.version not in (None, served.version):
        served = await service.in_thread(service.registry.require, name, options.version)
    small = int(headers.get(b"content-length", _INLINE_BYTES)) < _INLINE_BYTES
    inline = small and not options.explain and is_plain_json(content_type, options)
    if inline and (batch := served.quick_json.read(await request.body())):
        return reply(service, served, score_batch(served, batch, explain=False), options, accept)

    def score_body(body: Body) -> Response:
        batch = read_any_batch(service, served, body, options)
        return reply(
            service, served, score_batch(served, batch, explain=options.explain), options, accept
        )

    with closing(await receive(request)) as body:
        return await service.in_thread(score_body, body, bulk=body.is_large)


@router.post(
    "/detectors/{name}/stream",
    **_described(
        StreamOptions, [{"timestamp": "2024-03-01T10:00:00Z", "pressure": 4.1, "flow": 31.9}]
    ),
)
async def stream(request: Request) -> Response:
    """Store new points, and score them in the context kept for each series."""
    service: Service = request.scope["service"]
    name, accept = request.path_params["name"], request.headers.get("accept", "")
    options = _options(request, StreamOptions) if request.scope["query_string"] else _NO_OPTIONS

    def stream_body(body: Body) -> Response:
        try:
            served = service.registry.require(name)
        except Untrained:
            with service.database.read() as connection:
                require_series(detectors.get(connection, name))
            return stream_untrained(service, name, body, options, accept)
        require_series(served.detector)
        batch = read_any_batch(service, served, body, options)
        scored = streaming.stream(service.database, served, batch, explain=options.explain)
        return reply(service, served, scored, options, accept)

    with closing(await receive(request)) as body:
        return await service.in_thread(stream_body, body, bulk=body.is_large)
