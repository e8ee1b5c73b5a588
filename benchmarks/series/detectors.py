"""Two ways to run the detector on a case: as a client of the service, or in this process."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from benchmarks.series.protocols import Case
from benchmarks.service import Api
from models.arrays import Flags, Floats, Indices
from models.series.options import SeriesOptions
from models.series.scorer import SeriesScorer
from models.series.timeline import arrange
from trainer.series import Run, fit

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
    """Trains once, and can then score with any of the blend's members left out."""

    def __init__(self, case: Case, options: SeriesOptions, policy_only: bool = False) -> None:
        self._case = case
        values, labels = _values(case.history), case.history["label"].to_numpy()
        runs = [Run(name, values[rows], labels[rows]) for name, rows in _runs(case.history)]
        self._fit = fit(runs, seed=case.seed, policy_only=policy_only, options=options)
        self.blend = self._fit.state.blend

    def verdicts(self, **weights: float) -> Verdicts:
        state = replace(self._fit.state, blend=replace(self.blend, **weights))
        scorer, values = SeriesScorer(state, self._fit.graph), _values(self._case.points)
        scores = np.zeros(len(values))
        for name, rows in _runs(self._case.points):
            scores[rows] = np.nan_to_num(scorer.raw(values[rows], name))
        return Verdicts(scores, scores >= self._fit.threshold)


def _values(table: pl.DataFrame) -> Floats:
    return table.select(pl.exclude("series", "timestamp", "label")).to_numpy()


def _runs(table: pl.DataFrame) -> Iterator[tuple[str, Indices]]:
    """The series and rows of each run, cut as the service cuts them."""
    timelines, rows, _ = arrange(table["series"], table["timestamp"].to_numpy())
    starts = timelines.run_starts(np.full(len(timelines.names), timelines.usual_step() or 1))
    names = [timelines.names[owner] for owner in timelines.owners(starts)]
    return zip(names, np.split(rows, starts[1:]), strict=True)
