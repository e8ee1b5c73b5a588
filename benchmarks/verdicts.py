"""The public tables through the running service: job time, the report's honesty, and reasons."""

import time
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from benchmarks.service import Api, running_service
from benchmarks.tabular.datasets import PAPER, USUAL, WIDER, Split, split
from models.arrays import ANOMALY, Floats

_PUSHED_RECORDS = 100
# In standard deviations, each a quarter more than the last.
_PUSHES = 0.5 * 1.25 ** np.arange(30)


def measure(api: Api, data: Path, name: str, seed: int) -> dict[str, Any]:
    parts, detector = split(data, name, seed), f"{name}-{seed}"
    path = f"/detectors/{detector}"
    api.post("/detectors", {"name": detector, "keep_flagged": False})
    api.post_frame(f"{path}/records", pl.DataFrame(parts.values[parts.labels != ANOMALY]))
    api.post_frame(f"{path}/anomalies", pl.DataFrame(parts.values[parts.labels == ANOMALY]))
    started = time.perf_counter()
    job = api.train(detector, seed=seed)
    seconds = time.perf_counter() - started
    api.post(f"{path}/versions/1/activate")
    report, results = api.get(f"{path}/versions/1")["report"], _score(api, path, parts.test_values)
    is_anomaly = parts.test_classes != USUAL
    recall = results["is_anomaly"].to_numpy()[is_anomaly].mean()
    firsts = list(_pushed_column_comes_first(api, path, parts, results, seed))
    return {
        "sets": "paper's" if name in PAPER else "wider",
        "job_seconds": seconds,
        "activated": job["activated"],
        "auc_pr": average_precision_score(is_anomaly, results["score"]),
        "recall_covered": _covers(report["recall"], recall),
        "recall_error": report["recall"] and report["recall"]["value"] - recall,
        "pushed": len(firsts),
        "first": sum(firsts),
    } | _auc_pr_estimate(report, parts, results)


def _score(api: Api, path: str, values: Floats, **params: Any) -> pl.DataFrame:
    return pl.DataFrame(api.post_frame(f"{path}/score", pl.DataFrame(values), **params)["results"])


def _covers(estimate: dict[str, float] | None, truth: float) -> bool | None:
    return bool(estimate["low"] <= truth <= estimate["high"]) if estimate else None


def _auc_pr_estimate(report: dict[str, Any], parts: Split, results: pl.DataFrame) -> dict[str, Any]:
    """The report speaks of data like the upload, so test anomalies are weighted to its share."""
    is_anomaly, share = parts.test_classes != USUAL, np.mean(parts.classes != USUAL)
    weights = np.where(is_anomaly, share / is_anomaly.mean(), (1 - share) / (1 - is_anomaly.mean()))
    truth = average_precision_score(is_anomaly, results["score"], sample_weight=weights)
    estimate = report["auc_pr"]
    return {
        "auc_pr_covered": _covers(estimate, truth),
        "auc_pr_error": estimate and estimate["value"] - truth,
    }


def _pushed_column_comes_first(
    api: Api, path: str, parts: Split, results: pl.DataFrame, seed: int
) -> Iterator[bool]:
    """Push a random column of usual records, and explain the first step that is flagged."""
    random, spread = np.random.default_rng(seed), parts.values.std(axis=0)
    usual = parts.test_values[(parts.test_classes == USUAL) & ~results["is_anomaly"].to_numpy()]
    records = random.choice(usual, _PUSHED_RECORDS)
    columns = random.choice(np.flatnonzero(spread), len(records))
    steps = np.repeat(records[:, None], len(_PUSHES), axis=1)
    moves = random.choice([-1, 1], len(records)) * spread[columns]
    steps[np.arange(len(records)), :, columns] += moves[:, None] * _PUSHES
    flagged = (
        _score(api, path, np.vstack(list(steps)))["is_anomaly"].to_numpy().reshape(len(records), -1)
    )
    reached = flagged.any(axis=1)
    explained = _score(api, path, steps[reached, flagged.argmax(axis=1)[reached]], explain=True)
    for reasons, column in zip(explained["reasons"].to_list(), columns[reached], strict=True):
        yield bool(reasons) and reasons[0]["column"] == f"column_{column}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with running_service() as api:
        rows = [
            measure(api, arguments.data, name, seed)
            for name in (*PAPER, *WIDER)
            for seed in range(arguments.seeds)
        ]
    summary = (
        pl.DataFrame(rows)
        .group_by("sets", maintain_order=True)
        .agg(
            pl.median("job_seconds"),
            pl.mean(
                "activated",
                "auc_pr",
                "recall_covered",
                "recall_error",
                "auc_pr_covered",
                "auc_pr_error",
            ),
            pl.sum("pushed"),
            pushed_column_first=pl.sum("first") / pl.sum("pushed"),
        )
    )
    with pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=3, tbl_formatting="MARKDOWN"):
        print(summary)


if __name__ == "__main__":
    main()
