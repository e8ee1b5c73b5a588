"""`score` and `stream`. The gate calls these directly; the router only describes them."""

from contextlib import closing
from functools import cached_property
from typing import Any

import msgspec
from fastapi import Request, Response
from pydantic import BaseModel, Field, ValidationError

from app.http.bodies import receive
from app.http.problems import field_faults
from app.http.replies.scores import Scores, scores_reply
from app.http.replies.tables import CSV
from app.http.routes.common import EXAMPLE_RECORDS, require_series, router_for, table_body
from app.readers.formats import ARROW, Body, read_table
from app.readers.source import TableOptions
from app.service import Service
from app.serving.registry import Untrained
from app.serving.served import Served
from models.errors import BadInput
from models.table.batch import Batch
from store import detectors

router = router_for("scoring", role="score")


# Smaller bodies are scored on the event loop: the hop to a thread would cost more than they do.
_INLINE_BYTES = 32_000
_JSON = ("application/json", "application/json; charset=utf-8")
[_REPLY], REPLY_SCHEMAS = msgspec.json.schema_components(
    [Scores], ref_template="#/components/schemas/{name}"
)


class StreamOptions(TableOptions):
    explain: bool = Field(False, description="Add the reasons for each score.")
    ranked: bool = Field(
        False, description="For CSV and Arrow: highest score first, with each `row`."
    )

    @cached_property
    def leave_json_plain(self) -> bool:
        """Whether the quick decoder reads a body as the general one would."""
        return not (self.charset or self.date_format or self.timezone or self.model_extra)


class ScoreOptions(StreamOptions):
    version: int | None = Field(None, ge=1, lt=2**31, description="The active one by default.")


_NO_OPTIONS = ScoreOptions()


def _described(options: type[BaseModel], example: list[dict[str, Any]]) -> dict[str, Any]:
    fields = options.model_json_schema()["properties"]
    parameters = [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}]
    parameters += [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in fields.items()
    ]
    return {
        "responses": {
            200: {"content": {"application/json": {"schema": _REPLY}, CSV: {}, ARROW: {}}}
        },
        "openapi_extra": table_body(example) | {"parameters": parameters},
    }


def _options[Options: StreamOptions](request: Request, kind: type[Options]) -> Options:
    try:
        return kind.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise BadInput(field_faults(error)) from error


def _read_batch(service: Service, served: Served, body: Body, options: StreamOptions) -> Batch:
    plain = options.leave_json_plain and body.content_type.lower() in _JSON
    if plain and (batch := served.quick_json.read(body.content())):
        return batch
    return served.batch_of(read_table(body, options, service.max_body_bytes))


@router.post("/detectors/{name}/score", **_described(ScoreOptions, EXAMPLE_RECORDS))
async def score(request: Request) -> Response:
    """Scores and verdicts. For series, the context comes from this request alone."""
    scope = request.scope
    service: Service = scope["service"]
    name, headers = scope["path_params"]["name"], scope["header_map"]
    options = _options(request, ScoreOptions) if scope["query_string"] else _NO_OPTIONS
    accept = headers.get(b"accept", b"").decode("latin-1")
    served = service.registry.served.get(name)
    if served is None or options.version not in (None, served.version):
        served = await service.in_thread(service.registry.require, name, options.version)
    small = int(headers.get(b"content-length", _INLINE_BYTES)) < _INLINE_BYTES
    is_json = headers.get(b"content-type", b"").decode("latin-1").lower() in _JSON
    inline = small and is_json and options.leave_json_plain and not options.explain
    if inline and (batch := served.quick_json.read(await request.body())):
        return scores_reply(service.dataplane.score(served, batch), accept, ranked=options.ranked)

    def score_body(body: Body) -> Response:
        batch = _read_batch(service, served, body, options)
        verdicts = service.dataplane.score(served, batch, explain=options.explain)
        return scores_reply(verdicts, accept, ranked=options.ranked)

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
            table = read_table(body, options, service.max_body_bytes)
            verdicts = service.dataplane.stream_untrained(name, table)
        else:
            require_series(served.detector)
            batch = _read_batch(service, served, body, options)
            verdicts = service.dataplane.stream(served, batch, explain=options.explain)
        return scores_reply(verdicts, accept, ranked=options.ranked)

    with closing(await receive(request)) as body:
        return await service.in_thread(stream_body, body, bulk=body.is_large)
