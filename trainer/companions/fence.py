"""The range of each column in training. Learned models say nothing reliable beyond it."""

from dataclasses import dataclass

import numpy as np
import onnx

from models.arrays import Floats
from trainer.export import graphs

# Features are logarithmic out here: 0.35 beyond the fence is about 1.4 times as far from the
# median as anything seen, and 0.7 twice as far.
_MARGINS = (0.35, 1.0)
_RAMP = 0.35
_STRAY_SHARE = 0.002

_CLIP = """
    raised = Max(input, low)
    output = Min(raised, high)
"""
_PENALTY = """
    offset = Sub(input, middle)
    distance = Abs(offset)
    signed_excess = Sub(distance, reach)
    excess = Relu(signed_excess)
    total = MatMul(excess, gentle)
    worst = ReduceMax(excess, last_axis)
    signed_overshoot = Sub(worst, margin)
    overshoot = Relu(signed_overshoot)
    output = Gemm(overshoot, steep, total)
"""


@dataclass(frozen=True)
class Fence:
    low: Floats
    high: Floats
    margin: float
    """How far past the fence a fresh usual record may stray."""

    @classmethod
    def fit(cls, extremes: Floats, sample: Floats) -> Fence:
        """`extremes` holds the least and the greatest features of the whole table."""
        # A fence built without a column's most extreme row would miss that row by its gap to the
        # next one. Those gaps show how far fresh rows stray; they matter in short, wide tables.
        ordered = np.partition(sample, [0, 1, -2, -1], axis=0)
        strays = np.zeros(len(sample))
        np.maximum.at(strays, sample.argmin(axis=0), ordered[1] - ordered[0])
        np.maximum.at(strays, sample.argmax(axis=0), ordered[-1] - ordered[-2])
        margin = np.clip(np.quantile(strays, 1 - _STRAY_SHARE, method="lower"), *_MARGINS)
        return cls(extremes[0], extremes[1], float(margin))

    def clip_graph(self) -> onnx.ModelProto:
        return graphs.from_text(_CLIP, low=self.low, high=self.high)

    def penalty_graph(self, climb: float) -> onnx.ModelProto:
        """[rows, columns] -> [rows, 1]: 0 inside, and `climb` or more soon after the margin."""
        return graphs.from_text(
            _PENALTY,
            middle=(self.high + self.low) / 2,
            reach=(self.high - self.low) / 2,
            gentle=np.full((len(self.low), 1), 0.1),
            last_axis=[1],
            margin=self.margin,
            steep=[[climb / _RAMP]],
        )
