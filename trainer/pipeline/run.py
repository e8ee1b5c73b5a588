"""One training, from start to finish."""

from dataclasses import dataclass

import numpy as np

from models.arrays import ANOMALY, Indices
from models.checkpoint.manifest import Timing
from models.checkpoint.model import Model
from models.errors import BadInput, Notice, summarised
from models.monitoring.evaluation import Report, evaluate
from models.options import TrainingOptions
from models.series.timeline import own_steps, run_bounds, usual_step
from models.snapshot import Snapshot
from trainer import series, tabular
from trainer.fit import Fit, Progress
from trainer.pipeline.activation import Evidence, Incumbent, objection
from trainer.pipeline.assembly import assemble
from trainer.pipeline.candidates import Candidate, ranges_to_review, records_to_review
from trainer.pipeline.dataset import Dataset, prepare

_UNSUPERVISED = Notice(
    "unsupervised",
    "No anomaly is labeled, so this version is unsupervised: it ranks records by how unusual "
    "they are. Label a few from the review queue and train again.",
)


@dataclass(frozen=True)
class Trained:
    checkpoint: bytes
    model: Model
    report: Report
    to_review: list[Candidate]
    notices: list[Notice]
    objection: str | None
    """Why `activate: auto` holds it back."""


def train(
    snapshot: Snapshot, options: TrainingOptions, incumbent: Incumbent | None, progress: Progress
) -> Trained:
    dataset = prepare(snapshot)
    fit_kind = _fit_series if snapshot.kind == "timeseries" else _fit_table
    fit, groups, timing = fit_kind(dataset, options, lambda done: progress(0.05 + 0.9 * done))
    checkpoint, model = assemble(dataset, fit, timing)
    scores = model.manifest.calibration.scores(fit.held_out)
    report = evaluate(scores, dataset.labels, groups, model.manifest.thresholds.auto)
    report.learning_curves = fit.curves
    if timing:
        to_review = ranges_to_review(dataset, model, fit.review, scores)
    else:
        to_review = records_to_review(dataset, model, fit.review)
    notices = dataset.notices + ([] if (dataset.labels == ANOMALY).any() else [_UNSUPERVISED])
    evidence = Evidence(fit.held_out, scores, groups, report)
    held_back = objection(dataset, evidence, incumbent) if options.activate == "auto" else None
    return Trained(checkpoint, model, report, to_review, summarised(notices), held_back)


def _fit_table(
    dataset: Dataset, options: TrainingOptions, progress: Progress
) -> tuple[Fit, Indices, Timing | None]:
    fit = tabular.fit(
        dataset.features.expand(dataset.values),
        dataset.labels,
        seed=options.seed,
        policy_only=options.policy_only,
        options=options.dads,
        progress=progress,
    )
    return fit, np.arange(len(dataset.labels)), None


def _fit_series(
    dataset: Dataset, options: TrainingOptions, progress: Progress
) -> tuple[Fit, Indices, Timing | None]:
    if (step := usual_step(dataset.stretches)) is None:
        raise BadInput("Every series has a single point. Check series_column.")
    features, alerted = dataset.features.expand(dataset.values), dataset.rows["alerted"].to_numpy()
    own = own_steps(dataset.stretches, step)
    runs = [
        series.Run(each.series, features[rows], dataset.labels[rows], alerted[rows])
        for each in dataset.stretches
        for start, stop in run_bounds(each.times, own.get(each.series, step))
        for rows in [each.rows[start:stop]]
    ]
    try:
        fit = series.fit(
            runs,
            seed=options.seed,
            policy_only=options.policy_only,
            options=options.series,
            progress=progress,
        )
    except series.TooFewPoints as error:
        raise BadInput(str(error)) from error
    timing = Timing(step, fit.state.context_points, fit.state.warmup_points, own)
    return fit, series.event_ids(runs), timing
