"""Put a fitted detector, its calibration and its picture of the data into a checkpoint."""

import numpy as np

from models.arrays import ANOMALY, Floats
from models.checkpoint import archive
from models.checkpoint.calibration import Calibration
from models.checkpoint.manifest import Manifest, Probe, ReasonBasis
from models.checkpoint.model import Model
from models.checkpoint.reasons import deviations
from trainer.pipeline.dataset import Dataset
from trainer.pipeline.training import Fitted, Training

_MOST_ANOMALIES = 200
_SAMPLE_ROWS = 20_000
_PROBE_ROWS = 16


def assemble(training: Training, fitted: Fitted) -> tuple[bytes, Model]:
    """The checkpoint, and the model that loading it gives."""
    dataset, fit = training.dataset, fitted.fit
    calibration = Calibration.fit(fit.usual, fit.reachable)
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
        thresholds=training.thresholds(float(calibration.scores(np.array(fit.threshold))), scores),
        reason_basis=ReasonBasis(low, high, _labeled_anomalies(dataset, low, high)),
        probe=Probe([], []),
    )
    model = archive.model_of(manifest, fit.graph)
    values = np.nan_to_num(np.resize(sample, (_PROBE_ROWS, sample.shape[1])))
    manifest.probe = Probe(values.tolist(), model.probe(values).tolist())
    packed = archive.pack(manifest, fit.graph)
    return packed, archive.load(packed)


def _labeled_anomalies(dataset: Dataset, low: list[float], high: list[float]) -> list[list[float]]:
    """Where some of them lie from the usual range."""
    rows = np.flatnonzero(dataset.labels == ANOMALY)
    features = dataset.features.expand(dataset.values[rows[:: 1 + len(rows) // _MOST_ANOMALIES]])
    return deviations(features, np.array(low), np.array(high)).round(3).tolist()


def _usual_range(feature: Floats) -> list[float]:
    known = feature[~np.isnan(feature)]
    return np.quantile(known, [0.025, 0.975], method="nearest").tolist() if len(known) else [0, 0]
