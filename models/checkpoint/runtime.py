"""Runs a checkpoint's ONNX graph, on one thread and in little memory."""

import os

# onnxruntime reads this once, as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from models.arrays import Floats

# Small enough for a chunk's activations to stay in the CPU's cache.
_CHUNK_ROWS = 256
_ERRORS_ONLY = 3


class Runtime:
    """A loaded graph with one float32 input and one output."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        # An arena or a memory plan would hold on to the largest batch ever seen, per model.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[0].name]

    def run(self, inputs: Floats) -> Floats:
        """The output for `inputs` taken whole."""
        feed = {self._input: np.ascontiguousarray(inputs, dtype=np.float32)}
        return self._session.run(self._outputs, feed)[0]

    def run_rows(self, rows: Floats) -> Floats:
        """The output for any number of independent rows."""
        if len(rows) <= _CHUNK_ROWS:
            return self.run(rows)
        starts = range(0, len(rows), _CHUNK_ROWS)
        return np.concatenate([self.run(rows[start : start + _CHUNK_ROWS]) for start in starts])
