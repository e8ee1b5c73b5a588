"""Puts columns of any unit on one scale: `asinh((x - median) / robust spread)`."""

from functools import cached_property

import msgspec
import numpy as np

from models.arrays import Floats

# Values are clipped to this and spreads kept above its inverse, so no quotient overflows.
_LARGEST = 1e150
_NORMAL_IQR = 1.349
# Variation below this share of a column's level is rounding noise.
_RESOLUTION = 1e-12
# A column that never moved has no spread to go by: a move of this share of its level counts as 1.
_CONSTANT_SPREAD = 1e-3


class Scaling(msgspec.Struct, dict=True):
    """Linear near a column's median and logarithmic in its tails, so outliers keep their order."""

    centre: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, values: Floats) -> Scaling:
        """From [rows, columns] with NaN for gaps."""
        fitted = [_centre_and_spread(column) for column in values.T]
        return cls(centre=[each[0] for each in fitted], spread=[each[1] for each in fitted])

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.centre), np.array(self.spread)

    def apply(self, values: Floats) -> Floats:
        """Finite float32 features for [..., columns]; a gap becomes 0, the median."""
        return scale(values, *self._arrays)


def scale(values: Floats, centre: Floats, spread: Floats) -> Floats:
    # Centring in float64 keeps the small moves of a column whose level is large.
    scaled = np.minimum(values, _LARGEST, dtype=np.float64)
    np.maximum(scaled, -_LARGEST, out=scaled)
    scaled -= centre
    scaled /= spread
    features = np.arcsinh(scaled, out=scaled).astype(np.float32)
    features[np.isnan(features)] = 0
    return features


def _centre_and_spread(column: Floats) -> tuple[float, float]:
    known = column[np.isfinite(column)].astype(np.float64).clip(-_LARGEST, _LARGEST)
    if not len(known):
        return 0.0, 1.0
    low, centre, high = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
    noise = max(abs(centre) * _RESOLUTION, 1 / _LARGEST)
    if high - low > noise:
        return centre, (high - low) / _NORMAL_IQR
    # Mostly one value, as in a flag or a sparse count: go by the rows that differ.
    moves = np.abs(known - centre)
    moves = moves[moves > noise]
    if len(moves):
        return centre, float(np.median(moves))
    return centre, max(abs(centre), 1.0) * _CONSTANT_SPREAD
