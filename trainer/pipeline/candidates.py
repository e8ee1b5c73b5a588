"""The rows that a version puts up for review, in the form that the queue keeps."""

from typing import Any

import msgspec
import numpy as np

from models.arrays import UNLABELED, Floats, Indices
from models.checkpoint.model import Model
from models.checkpoint.reasons import Explainer
from models.series.timeline import run_bounds
from trainer.pipeline.dataset import Dataset

Candidate = dict[str, Any]


def records_to_review(dataset: Dataset, model: Model, picks: Indices) -> list[Candidate]:
    # Of records with the very same values, one is enough.
    picks = np.array(list({dataset.values[row].tobytes(): row for row in picks}.values()), int)
    rows = dataset.rows[picks]
    scores = model.score_records(dataset.values[picks]).tolist()
    records = dataset.source.records(rows["position"].to_numpy())
    keys = rows.select("upload_id", "record_id").to_dicts()
    return [
        key | {"score": score, "record": record}
        for key, score, record in zip(keys, scores, records, strict=True)
    ]


def ranges_to_review(
    dataset: Dataset, model: Model, peaks: Indices, scores: Floats
) -> list[Candidate]:
    """Each peak, widened for as long as the score stays near it or above the threshold."""
    times, explainer = dataset.rows["time"].to_numpy(), Explainer(model)
    runs = [
        (each.rows[0] + start, each.rows[0] + stop)
        for each in dataset.stretches
        for start, stop in run_bounds(each.times, model.timing.step_of(each.series))
    ]
    starts, free = np.array([start for start, _ in runs]), dataset.labels == UNLABELED
    records = dataset.source.records(dataset.rows["position"].to_numpy()[peaks])
    found = []
    for peak, record in zip(peaks.tolist(), records, strict=True):
        if not free[peak] or np.isnan(scores[peak]):
            continue
        start, stop = runs[np.searchsorted(starts, peak, side="right") - 1]
        level = min(model.manifest.thresholds.auto, 0.9 * scores[peak])
        ends = start + np.flatnonzero(~(free[start:stop] & (scores[start:stop] >= level)))
        first, last = (
            ends[ends < peak].max(initial=start - 1) + 1,
            ends[ends > peak].min(initial=stop) - 1,
        )
        free[first : last + 1] = False
        series = dataset.rows["series"][peak]
        context = slice(max(start, peak - model.timing.context_points), peak + 1)
        explained = explainer.points(
            series, times[context], dataset.values[context], peak - context.start
        )
        found.append(
            {
                "upload_id": dataset.rows["upload_id"][peak],
                "series": series,
                "start": int(times[first]),
                "end": int(times[last]),
                "score": float(scores[peak]),
                "explanation": msgspec.to_builtins(explained[0]),
                "record": record,
            }
        )
    return found
