"""Score a batch: independent records, or points with the context that their request holds."""

from dataclasses import dataclass, field

import numpy as np

from app.serving.served import Served
from models.arrays import Flags, Floats, Indices
from models.checkpoint.reasons import Explanation
from models.errors import Notice, TooLarge, listed
from models.limits import MAX_EXPLAINED_ROWS
from models.series.timeline import Stretch, check_rate, check_repeats, split_by_series, usual_step
from models.table.batch import Batch


@dataclass(slots=True)
class Scored:
    """In the request's order. A score is NaN where a point has too little context."""

    batch: Batch
    scores: Floats
    explanations: list[Explanation | None] | None = None
    repeats: Flags | None = None
    """The points that were seen before, and so are no new traffic."""
    notices: list[Notice] = field(default_factory=list)


def start(batch: Batch, *, explain: bool) -> Scored:
    """With nothing scored yet."""
    rows = len(batch.values)
    if explain and rows > MAX_EXPLAINED_ROWS:
        raise TooLarge(f"Reasons are given for at most {MAX_EXPLAINED_ROWS:,} rows a request.")
    return Scored(batch, np.full(rows, np.nan), [None] * rows if explain else None)


def score_batch(served: Served, batch: Batch, *, explain: bool) -> Scored:
    if batch.points is None and not explain:
        return Scored(batch, served.model.score_records(batch.values))
    scored = start(batch, explain=explain)
    if batch.points is None:
        scored.scores = served.model.score_records(batch.values)
        scored.explanations = [served.explainer.record(row) for row in batch.values]
        return scored
    stretches, first_rows = split_points(scored)
    for each in stretches:
        score_stretch(served, scored, each, each.times, batch.values[each.rows])
        if step := usual_step([each]):
            scored.notices += check_rate(step, served.model.timing.step_of(each.series))
    finish_points(served, scored, stretches, first_rows)
    return scored


def split_points(scored: Scored) -> tuple[list[Stretch], Indices]:
    points, values = scored.batch.points, scored.batch.values
    assert points
    stretches, first_rows = split_by_series(points.series, points.times)
    scored.repeats = first_rows != np.arange(len(first_rows))
    if scored.repeats.any():
        differing = np.nan_to_num(values) != np.nan_to_num(values[first_rows])
        scored.notices += check_repeats(first_rows, differing.sum(axis=1) > 0)
    return stretches, first_rows


def score_stretch(
    served: Served, scored: Scored, stretch: Stretch, times: Indices, values: Floats
) -> None:
    """Score the stretch's rows within `times` and `values`, which also hold their context."""
    places = np.searchsorted(times, stretch.times)
    first, stop = int(places[0]), int(places[-1]) + 1
    part = stretch.series, times[:stop], values[:stop], first
    scores = scored.scores[stretch.rows] = served.model.score_points(*part)[places - first]
    if scored.explanations is not None:
        explained = served.explainer.points(*part)
        for row, place, score in zip(stretch.rows, places - first, scores, strict=True):
            scored.explanations[row] = None if np.isnan(score) else explained[place]


def finish_points(
    served: Served, scored: Scored, stretches: list[Stretch], first_rows: Indices
) -> None:
    """Give repeats their first row's result, and say what could not be scored as usual."""
    scored.scores = scored.scores[first_rows]
    if scored.explanations is not None:
        scored.explanations = [scored.explanations[row] for row in first_rows]
    if unseen := [each.series for each in stretches if not served.model.series.knows(each.series)]:
        detail = f"Training saw no series {listed(unseen)}, so the pooled baseline is used."
        scored.notices.append(Notice("unseen_series", detail))
    if (unscored := np.isnan(scored.scores)).any():
        detail = (
            f"{unscored.sum():,} points have no score: each needs "
            f"{served.model.timing.warmup_points} earlier points, with no long gap between them."
        )
        scored.notices.append(Notice("too_little_context", detail, int(unscored.argmax()) + 1))
