"""A checkpoint's scoring, as a peer's user would write it. MLServer runs it on an older Python."""

import json
import os
import zipfile

# onnxruntime reads this once, as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

_options = onnxruntime.SessionOptions()
_options.intra_op_num_threads = 1
with zipfile.ZipFile(os.environ["CHECKPOINT"]) as archive:
    _manifest = json.loads(archive.read("manifest.json"))
    _session = onnxruntime.InferenceSession(archive.read("model.onnx"), _options)
_input = _session.get_inputs()[0].name
_centre, _spread = (np.array(_manifest["detector"]["scaling"][key]) for key in ("centre", "spread"))
_knots = [np.array(_manifest["calibration"][key]) for key in ("raw", "decades")]

COLUMNS = [column["name"] for column in _manifest["columns"]]
THRESHOLD = _manifest["thresholds"]["auto"]


def predict(values: np.ndarray) -> np.ndarray:
    scaled = np.arcsinh((values - _centre) / _spread).astype(np.float32)
    decades = np.interp(_session.run(None, {_input: scaled})[0][:, 0], _knots[0], _knots[1])
    return decades / (decades + 2)
