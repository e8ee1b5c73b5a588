"""The reply to `score` and `stream`, as JSON, CSV or Arrow."""

import json
from dataclasses import asdict
from math import isnan
from typing import Any

import msgspec
import polars as pl
from starlette.responses import Response

from app.http.replies.tables import table_reply
from app.serving.scored import Scored
from models.checkpoint.reasons import Explanation, Reason, Resemblance
from models.errors import Notice, listed, quoted, summarised


class _Result(msgspec.Struct, omit_defaults=True, gc=False):
    score: float  # NaN is written as null.
    is_anomaly: bool | None
    record_id: str | None = None
    series: str | None = None
    timestamp: Any = None
    reasons: list[Reason] | None = None
    resembles: Resemblance | None = None


class _Reply(msgspec.Struct, gc=False):
    version: int | None
    threshold: float | None
    warnings: list[Notice]
    results: list[_Result]


_encode = msgspec.json.Encoder().encode
_MOST_IN_HEADER = 10


def json_reply(scored: Scored, version: int | None, threshold: float | None) -> Response:
    batch, limit = scored.batch, 2 if threshold is None else threshold
    if batch.points:
        results = [
            _Result(
                score,
                None if isnan(score) else score >= limit,
                None,
                series or None,
                stamp,
            )
            for score, series, stamp in zip(
                scored.scores.tolist(), batch.points.series, batch.points.stamps, strict=True
            )
        ]
    else:
        results = [_Result(score, score >= limit) for score in scored.scores.tolist()]
        for result, record_id in zip(results, batch.ids or (), strict=False):
            result.record_id = record_id
    for result, why in zip(results, scored.explanations or (), strict=False):
        result.reasons = why.reasons if why else []
        result.resembles = why.resembles if why and result.is_anomaly else None
    reply = _Reply(version, threshold, _warnings(scored), results)
    return Response(_encode(reply), media_type="application/json")


def tabular_reply(
    scored: Scored, version: int | None, threshold: float | None, media_type: str, *, ranked: bool
) -> Response:
    """The version, the threshold and the warnings go in headers."""
    batch, columns = scored.batch, {}
    if batch.points:
        if any(batch.points.series):
            columns["series"] = pl.Series(batch.points.series)
        columns["timestamp"] = pl.Series(batch.points.stamps, strict=False)
    else:
        columns["record_id"] = pl.Series(batch.ids or [None] * len(batch.values), dtype=pl.String)
    columns["score"] = score = pl.Series(scored.scores, nan_to_null=True)
    columns["is_anomaly"] = score >= (threshold or 0)
    if scored.explanations is not None:
        columns["reasons"] = pl.Series(
            [why and _spoken(why) for why in scored.explanations], dtype=pl.String
        )
        columns["resembles"] = pl.Series(
            [why and why.resembles for why in scored.explanations], dtype=pl.String
        )
        columns["resembles"] = columns["resembles"].set(
            ~columns["is_anomaly"].fill_null(False), None
        )
    frame = pl.DataFrame(columns)
    if ranked:
        frame = frame.with_row_index("row", 1).sort(
            "score", descending=True, nulls_last=True, maintain_order=True
        )
    headers = {
        "X-Version": json.dumps(version),
        "X-Threshold": json.dumps(threshold),
        "X-Warnings": json.dumps([asdict(each) for each in _warnings(scored)[:_MOST_IN_HEADER]]),
    }
    return table_reply(frame, media_type, headers)


def _warnings(scored: Scored) -> list[Notice]:
    notices = scored.batch.notices + scored.notices
    for column, words in scored.batch.new_categories.items():
        detail = f"Column {quoted(column)} has values that training never saw: {listed(words)}."
        notices.append(Notice("new_categories", detail))
    return summarised(list(dict.fromkeys(notices))) if notices else notices


def _spoken(explanation: Explanation) -> str:
    def usual(reason: Reason) -> str:
        if reason.usual_range:
            return " (usually {:g} to {:g})".format(*reason.usual_range)
        return f" (usually {', '.join(reason.usual_values)})" if reason.usual_values else ""

    return "; ".join(
        f"{each.column} is {'missing' if each.value is None else each.value}{usual(each)}"
        for each in explanation.reasons
    )
