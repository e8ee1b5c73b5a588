"""The checkpoint's own scoring code, which needs only numpy, msgspec and onnxruntime."""

import os
import zipfile

import msgspec

from models.arrays import Floats
from models.checkpoint.calibration import Calibration
from models.tabular.scorer import TabularScorer, TabularState

with zipfile.ZipFile(os.environ["CHECKPOINT"]) as archive:
    _manifest = msgspec.json.decode(archive.read("manifest.json"))
    _scorer = TabularScorer(
        msgspec.convert(_manifest["detector"], TabularState), archive.read("model.onnx")
    )
_calibration = msgspec.convert(_manifest["calibration"], Calibration)

COLUMNS = [column["name"] for column in _manifest["columns"]]
THRESHOLD = _manifest["thresholds"]["auto"]


def predict(values: Floats) -> Floats:
    return _calibration.scores(_scorer.raw(values))
