"""Put a fitted detector, its calibration and its picture of the data into a checkpoint."""

import msgspec
import numpy as np

from models.arrays import ANOMALY, Floats
from models.checkpoint import archive
from models.checkpoint.calibration import Calibration
from models.checkpoint.manifest import Landmarks, Manifest, Probe, Timing
from models.checkpoint.model import Model
from models.checkpoint.reasons import deviations
from models.checkpoint.threshold import Thresholds
from models.monitoring.profile import Profile
from trainer.fit import Fit
from trainer.pipeline.dataset import Dataset

_MOST_LANDMARKS = 200
_MOST_PROFILED = 200_000
_PROBE_ROWS = 8


def assemble(dataset: Dataset, fit: Fit, timing: Timing | None) -> tuple[bytes, Model]:
    """The checkpoint, and the model that loading it gives."""
    calibration = Calibration.fit(fit.usual)
    scores = calibration.scores(fit.held_out)
    usual = np.flatnonzero(dataset.labels != ANOMALY)
    usual = usual if timing else usual[:: 1 + len(usual) // _MOST_PROFILED]
    manifest = Manifest(
        graph_sha256=archive.checksum(fit.graph),
        columns=dataset.columns,
        features=dataset.features,
        profiles=[
            Profile.fit(encoding, values[usual], in_time_order=timing is not None)
            for encoding, values in zip(dataset.features.encodings, dataset.values.T, strict=True)
        ],
        detector=fit.state,
        timing=timing,
        calibration=calibration,
        thresholds=Thresholds.fit(
            float(calibration.scores(np.array(fit.threshold))), scores[~np.isnan(scores)]
        ),
        landmarks=Landmarks([], [], []),
        probe=Probe([], []),
    )
    model = Model(manifest, fit.graph)
    sample = dataset.values[usual[:: 1 + len(usual) // 20_000]]
    finished = msgspec.structs.replace(
        manifest, landmarks=_landmarks(dataset, model, sample), probe=_probe(model, sample)
    )
    packed = archive.pack(finished, fit.graph)
    return packed, archive.load(packed)


def _landmarks(dataset: Dataset, model: Model, usual: Floats) -> Landmarks:
    ranges = [_usual_range(feature) for feature in dataset.features.expand(usual).T]
    low, high = np.array(ranges).T
    rows = np.flatnonzero(dataset.labels == ANOMALY)
    anomalies = []
    for row in rows[:: 1 + len(rows) // _MOST_LANDMARKS].tolist():
        own = (
            model.series.usual_range(dataset.rows["series"][row])
            if model.is_series
            else (low, high)
        )
        away = deviations(dataset.features.expand(dataset.values[[row]])[0], *own)
        anomalies.append(away.round(3).tolist())
    return Landmarks(low.tolist(), high.tolist(), anomalies)


def _usual_range(feature: Floats) -> list[float]:
    known = feature[~np.isnan(feature)]
    return np.quantile(known, [0.025, 0.975], method="nearest").tolist() if len(known) else [0, 0]


def _probe(model: Model, usual: Floats) -> Probe:
    rows = _PROBE_ROWS + (model.timing.warmup_points if model.is_series else 0)
    values = np.nan_to_num(np.resize(usual, (rows, usual.shape[1])))
    return Probe(values.tolist(), model.probe_scores(values).tolist())
