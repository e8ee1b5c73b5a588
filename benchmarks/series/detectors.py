"""Two ways to run the detector on a case: as a client of the service, or in this process."""

import time
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.series.protocols import Case
from benchmarks.service import Api
from models.arrays import Flags, Floats, Indices
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.state import SeriesState
from models.series.timeline import Pace, arrange
from models.series.windows import Runs
from models.table.times import SECOND
from trainer.series.history import History
from trainer.series.training import train

DETECTOR = "/detectors/benchmark"


class Verdicts(NamedTuple):
    """One entry per row of `Case.points`. A point with no score is lowest, and not flagged."""

    scores: Floats
    flagged: Flags


class OverHttp:
    """Keeps one detector, for the latest case."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.job_seconds: list[float] = []

    def __call__(self, case: Case, policy_only: bool = False) -> Verdicts:
        api = self.api
        if self.job_seconds:
            api.send("DELETE", DETECTOR)
        api.post(
            "/detectors", {"name": "benchmark", "kind": "timeseries", "series_column": "series"}
        )
        api.post_frame(f"{DETECTOR}/records", case.history, label_column="label")
        started = time.perf_counter()
        job = api.train("benchmark", seed=case.seed, policy_only=policy_only)
        self.job_seconds.append(time.perf_counter() - started)
        if not job["activated"]:
            raise RuntimeError(f"No version was activated: {job}")
        results = api.post_frame(f"{DETECTOR}/score", case.points)["results"]
        return Verdicts(
            np.array([result["score"] or 0.0 for result in results]),
            np.array([result["is_anomaly"] is True for result in results]),
        )


class InProcess:
    """Trains once, and can then score with parts of the detector left out."""

    def __init__(self, case: Case, options: SeriesOptions, policy_only: bool = False) -> None:
        self._case = case
        known, pace, rows = _runs(case.history)
        labels, steps = (
            case.history["label"].to_numpy()[rows],
            [pace.step] * len(known.timelines.names),
        )
        history = History(known, np.array(steps), labels, np.zeros(len(labels), bool))
        self.fit = train(history, seed=case.seed, policy_only=policy_only, options=options).fit

    def verdicts(self, state: SeriesState | None = None) -> Verdicts:
        runs, _, rows = _runs(self._case.points)
        scorer, scores = SeriesScorer(state or self.fit.state, self.fit.graph), np.zeros(len(rows))
        scores[rows] = np.nan_to_num(scorer.score(runs, np.arange(len(rows))))
        return Verdicts(scores, scores >= self.fit.threshold)


def _runs(table: pl.DataFrame) -> tuple[Runs, Pace, Indices]:
    """Also the row of each point."""
    timelines, rows, _ = arrange(table["series"], table["timestamp"].to_numpy() * SECOND)
    pace = timelines.usual_pace()
    assert pace
    values = table.select(pl.exclude("series", "timestamp", "label")).to_numpy()[rows]
    starts = timelines.run_starts(np.full(len(timelines.names), pace.pause))
    return Runs(timelines, values, starts), pace, rows
