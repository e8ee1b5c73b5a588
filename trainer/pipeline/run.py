"""One training, from start to finish."""

from dataclasses import dataclass

from models.arrays import ANOMALY
from models.checkpoint.model import Model
from models.errors import Notice, summarised
from models.history.snapshot import Snapshot
from models.monitoring.evaluation import Report, evaluate
from models.options import TrainingOptions
from models.table.schema import KindName
from trainer.fit import Progress
from trainer.pipeline.activation import Evidence, Incumbent, objection
from trainer.pipeline.assembly import assemble
from trainer.pipeline.series import SeriesTraining
from trainer.pipeline.tabular import TabularTraining
from trainer.pipeline.training import Find, Training

_TRAININGS: dict[KindName, type[Training]] = {
    "tabular": TabularTraining,
    "timeseries": SeriesTraining,
}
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
    to_review: list[Find]
    notices: list[Notice]
    objection: str | None
    """Why `activate: auto` holds it back."""


def train(
    snapshot: Snapshot, options: TrainingOptions, incumbent: Incumbent | None, progress: Progress
) -> Trained:
    training = _TRAININGS[snapshot.kind](snapshot)
    fitted = training.fit(options, lambda done: progress(0.05 + 0.9 * done))
    checkpoint, model = assemble(training, fitted)
    dataset, fit = training.dataset, fitted.fit
    scores = model.manifest.calibration.scores(fit.held_out)
    threshold = model.manifest.thresholds.auto
    report = evaluate(scores, dataset.labels, fitted.groups, threshold)
    report.learning_curves = fit.curves
    to_review = training.to_review(model, fit.review, scores)
    notices = dataset.notices + ([] if (dataset.labels == ANOMALY).any() else [_UNSUPERVISED])
    evidence = Evidence(fit.held_out, scores, fitted.groups, report, threshold)
    held_back = objection(training, evidence, incumbent) if options.activate == "auto" else None
    return Trained(checkpoint, model, report, to_review, summarised(notices), held_back)
