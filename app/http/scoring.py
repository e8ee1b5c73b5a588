"""One request to `score` or `stream`, from its body to its reply."""

from pydantic import Field
from starlette.responses import Response

from app.http.replies.scores import json_reply, tabular_reply
from app.http.replies.tables import wanted_format
from app.ingest.checking import examine, write_examined
from app.readers.formats import Body, read_table
from app.readers.source import TableOptions
from app.service import Service
from app.serving.scored import Scored
from app.serving.served import Served
from app.serving.streaming import store_unscored
from app.serving.traffic import record_traffic
from models.table.batch import Batch, batch_of, read_batch
from models.table.features import Features


class StreamOptions(TableOptions):
    explain: bool = Field(False, description="Add the reasons for each score.")
    ranked: bool = Field(
        False, description="For CSV and Arrow: highest score first, with each `row`."
    )


class ScoreOptions(StreamOptions):
    version: int | None = Field(None, ge=1, lt=2**31, description="The active one by default.")


def is_plain_json(content_type: str, options: TableOptions) -> bool:
    """Whether the quick decoder may try the body."""
    is_json = content_type.lower() in ("application/json", "application/json; charset=utf-8")
    steered = options.charset or options.date_format or options.timezone or options.model_extra
    return is_json and not steered


def read_any_batch(service: Service, served: Served, body: Body, options: TableOptions) -> Batch:
    plain = is_plain_json(body.content_type, options)
    if plain and (batch := served.quick_json.read(body.content())):
        return batch
    table = read_table(body, options, service.max_body_bytes)
    table.notation = table.notation.otherwise(served.detector.settings.notation)
    return read_batch(table, served.columns, served.features)


def reply(
    service: Service, served: Served, scored: Scored, options: StreamOptions, accept: str
) -> Response:
    flags = scored.scores >= served.threshold
    scored.notices += served.notices
    if scored.explanations and scored.batch.new_categories:
        for why, record in zip(
            scored.explanations, scored.batch.records(range(len(flags))), strict=True
        ):
            if why:
                why.name_new_categories(record)
    # Trying another version out is no live traffic.
    if len(flags) and (served.notices or served.version == served.detector.active_version):
        record_traffic(service, served, scored, flags)
    return _encode(scored, served.version, served.threshold, options, accept)


def stream_untrained(
    service: Service, name: str, body: Body, options: StreamOptions, accept: str
) -> Response:
    """Before the first version, points settle the schema as an upload would.

    Types are still provisional then, so a cell that does not fit is kept rather than refused.
    """
    table = read_table(body, options, service.max_body_bytes)
    scored = write_examined(
        service.database,
        name,
        lambda detector: examine(detector, table, strict=False),
        lambda connection, seen: store_unscored(
            connection, seen.detector, batch_of(seen.reader, Features([]))
        ),
    )
    return _encode(scored, None, None, options, accept)


def _encode(
    scored: Scored,
    version: int | None,
    threshold: float | None,
    options: StreamOptions,
    accept: str,
) -> Response:
    if media_type := wanted_format(accept):
        return tabular_reply(scored, version, threshold, media_type, ranked=options.ranked)
    return json_reply(scored, version, threshold)
