"""The reply to `score` and `stream`, as JSON, CSV or Arrow."""

import json
from dataclasses import asdict
from math import isnan
from typing import Annotated

import msgspec
import polars as pl
from fastapi import Response
from msgspec import Meta

from app.http.replies.tables import table_reply, wanted_format
from app.serving.dataplane import Verdicts
from models.checkpoint.model import Scored
from models.checkpoint.reasons import Explanation, Reason, Resemblance
from models.errors import Notice, summarised


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    score: Annotated[
        float | None, Meta(description="From 0 to 1. Null for a point with too little context.")
    ]
    is_anomaly: bool | None
    record_id: Annotated[
        str | None, Meta(description="The record's id; for a flagged one, an id to label it by.")
    ] = None
    series: str | None = None
    timestamp: str | float | None = None
    reasons: list[Reason] | None = None
    resembles: Resemblance | None = None


class Scores(msgspec.Struct, gc=False):
    version: int | None
    threshold: float | None
    warnings: list[Notice]
    results: Annotated[list[Result], Meta(description="In the request's order.")]


_encode = msgspec.json.Encoder().encode
_MOST_IN_HEADER = 10


def scores_reply(verdicts: Verdicts, accept: str, *, ranked: bool) -> Response:
    if media_type := wanted_format(accept):
        return _as_table(verdicts, media_type, ranked=ranked)
    return _as_json(verdicts)


def _as_json(verdicts: Verdicts) -> Response:
    scored, version, threshold = verdicts
    limit = threshold or 0
    # msgspec writes NaN as null.
    results = [
        Result(score, None if isnan(score) else score >= limit) for score in scored.scores.tolist()
    ]
    for name, keys in scored.keys.items():
        for result, key in zip(results, keys or (), strict=False):
            setattr(result, name, key)
    for result, why in zip(results, scored.explanations or (), strict=False):
        result.reasons = why.reasons if why else []
        result.resembles = why.resembles if why and result.is_anomaly else None
    reply = Scores(version, threshold, _warnings(scored), results)
    return Response(_encode(reply), media_type="application/json")


def _as_table(verdicts: Verdicts, media_type: str, *, ranked: bool) -> Response:
    """The version, the threshold and the warnings go in headers."""
    scored, version, threshold = verdicts
    score = pl.Series("score", scored.scores, nan_to_null=True)
    keys = [
        pl.Series(name, keys or [None] * len(score), strict=False)
        for name, keys in scored.keys.items()
    ]
    frame = pl.DataFrame([*keys, score, (score >= (threshold or 0)).alias("is_anomaly")])
    if (explanations := scored.explanations) is not None:
        resembles = pl.Series([why and why.resembles for why in explanations], dtype=pl.String)
        frame = frame.with_columns(
            reasons=pl.Series([why and _spoken(why) for why in explanations], dtype=pl.String),
            resembles=pl.when("is_anomaly").then(resembles),
        )
    if ranked:
        frame = frame.with_row_index("row", 1).sort(
            "score", descending=True, nulls_last=True, maintain_order=True
        )
    headers = {
        "X-Version": json.dumps(version),
        "X-Threshold": json.dumps(threshold),
        "X-Warnings": json.dumps([asdict(each) for each in _warnings(scored)[:_MOST_IN_HEADER]]),
    }
    return table_reply(frame.cast({pl.Null: pl.String}), media_type, headers)


def _warnings(scored: Scored) -> list[Notice]:
    return scored.notices and summarised(list(dict.fromkeys(scored.notices)))


def _spoken(explanation: Explanation) -> str:
    def said(reason: Reason) -> str:
        value = "missing" if reason.value is None else reason.value
        if reason.usual_range:
            return "{} (usually {:g} to {:g})".format(value, *reason.usual_range)
        return (
            f"{value} (usually {', '.join(reason.usual_values)})"
            if reason.usual_values
            else f"{value}"
        )

    return "; ".join(
        f"{each.column} is {each.summary or said(each)}" for each in explanation.reasons
    )
