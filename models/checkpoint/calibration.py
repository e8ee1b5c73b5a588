"""The one scale that every version scores on.

A score stands for a false-alarm rate: the share of usual records that score as high.
0.5 is one in 100, 0.6 one in 1,000, 0.667 one in 10,000.
"""

import math
from functools import cached_property

import msgspec
import numpy as np

from models.arrays import Floats

_DECADES_AT_MIDPOINT = 2.0
_KNOTS = 120
_FAR = 1e12
_RAREST_SHOWN = 5.99


def score_at(false_alarm_rate: float) -> float:
    decades = -math.log10(false_alarm_rate)
    return decades / (decades + _DECADES_AT_MIDPOINT)


def false_alarm_rate_at(score: float) -> float:
    return 10 ** (-_DECADES_AT_MIDPOINT * score / (1 - score)) if score < 1 else 0.0


class Calibration(msgspec.Struct, dict=True):
    """A rising, piecewise linear map from raw scores to decades of rarity."""

    raw: list[float]
    decades: list[float]

    @classmethod
    def fit(cls, usual: Floats, reachable: float | None = None) -> Calibration:
        """From the raw scores of usual records.

        A score that is `reachable` counts as one in a million at most, as no history can show more.
        """
        usual = np.sort(usual[np.isfinite(usual)]).astype(np.float64)
        tails = np.geomspace(1, 1 / len(usual), _KNOTS)
        knots = np.unique(np.quantile(usual, 1 - tails, method="higher"))
        as_high = len(usual) - np.searchsorted(usual, knots)
        decades = -np.log10(as_high / (len(usual) + 1))
        # Both ends run on in a straight line, so records beyond all seen still rank.
        span = knots[-1] - knots[0] or 1.0
        tail = min(int(np.searchsorted(decades, decades[-1] / 2)), len(knots) - 2)
        slope = (decades[-1] - decades[tail]) / (knots[-1] - knots[tail]) if tail >= 0 else 1.0
        if reachable is not None and reachable > knots[-1]:
            slope = min(slope, (_RAREST_SHOWN - decades[-1]) / (reachable - knots[-1]))
        return cls(
            raw=[float(knots[0] - span), *knots.tolist(), float(knots[-1] + _FAR * span)],
            decades=[0.0, *decades.tolist(), float(decades[-1] + _FAR * span * slope)],
        )

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        return np.array(self.raw), np.array(self.decades)

    def scores(self, raw: Floats) -> Floats:
        """Scores in [0, 1]; NaN stays NaN."""
        decades = np.interp(raw, *self._knots)
        return decades / (decades + _DECADES_AT_MIDPOINT)
