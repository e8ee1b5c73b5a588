"""The usual FastAPI route, with a pydantic body and a sync handler; and an empty one."""

from typing import Any

import numpy as np
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, create_model

from benchmarks.serving.peers.predictor import COLUMNS, THRESHOLD, predict

app = FastAPI()
_fields: dict[str, Any] = dict.fromkeys(COLUMNS, float)
Record: Any = create_model("Record", **_fields)


class Records(BaseModel):
    records: list[Record]


class Result(BaseModel):
    score: float
    is_anomaly: bool


class Results(BaseModel):
    results: list[Result]


@app.post("/empty")
async def empty(request: Request) -> Response:
    await request.body()
    return Response(b"{}", media_type="application/json")


@app.post("/usual")
def usual(body: Records) -> Results:
    scores = predict(np.array([[getattr(each, name) for name in COLUMNS] for each in body.records]))
    return Results(
        results=[Result(score=each, is_anomaly=each >= THRESHOLD) for each in scores.tolist()]
    )
