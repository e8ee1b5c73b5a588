"""Put a fitted detector, its calibration and its picture of the data into a checkpoint."""

import numpy as np

from models.arrays import ANOMALY, Floats
from models.checkpoint import archive
from models.checkpoint.calibration import Calibration
from models.checkpoint.manifest import Manifest, Probe, ReasonBasis
from models.checkpoint.model import Model
from models.checkpoint.reasons import deviations
from models.checkpoint.threshold import Thresholds
from trainer.pipeline.training import Fitted, Training

_MOST_ANOMALIES = 200
_SAMPLE_ROWS = 20_000
_PROBE_ROWS = 8


def assemble(training: Training, fitted: Fitted) -> tuple[bytes, Model]:
    """The checkpoint, and the model that loading it gives."""
    dataset, fit = training.dataset, fitted.fit
    calibration = Calibration.fit(fit.usual)
    scores = calibration.scores(fit.held_out)
    sample = dataset.values[dataset.usual[:: 1 + len(dataset.usual) // _SAMPLE_ROWS]]
    ranges = [_usual_range(feature) for feature in dataset.features.expand(sample).T]
    low, high = np.array(ranges, float).T.tolist()
    manifest = Manifest(
        graph_sha256=archive.checksum(fit.graph),
        columns=dataset.columns,
        features=dataset.features,
        profiles=fitted.profiles,
        detector=fit.state,
        timing=fitted.timing,
        calibration=calibration,
        thresholds=Thresholds.fit(
            float(calibration.scores(np.array(fit.threshold))), scores[~np.isnan(scores)]
        ),
        reason_basis=ReasonBasis(low, high, []),
        probe=Probe([], []),
    )
    # The last two parts are what the model itself says of some rows.
    model = archive.model_of(manifest, fit.graph)
    manifest.reason_basis.anomalies = _labeled_anomalies(training, model)
    probe_rows = _PROBE_ROWS + (fitted.timing.warmup_points if fitted.timing else 0)
    values = np.nan_to_num(np.resize(sample, (probe_rows, sample.shape[1])))
    manifest.probe = Probe(values.tolist(), model.probe(values).tolist())
    packed = archive.pack(manifest, fit.graph)
    return packed, archive.load(packed)


def _labeled_anomalies(training: Training, model: Model) -> list[list[float]]:
    """Where some of them lie from the usual range."""
    dataset = training.dataset
    rows = np.flatnonzero(dataset.labels == ANOMALY)
    rows = rows[:: 1 + len(rows) // _MOST_ANOMALIES]
    return [
        deviations(features, *training.usual_range(model, row)).round(3).tolist()
        for row, features in zip(
            rows.tolist(), dataset.features.expand(dataset.values[rows]), strict=True
        )
    ]


def _usual_range(feature: Floats) -> list[float]:
    known = feature[~np.isnan(feature)]
    return np.quantile(known, [0.025, 0.975], method="nearest").tolist() if len(known) else [0, 0]
