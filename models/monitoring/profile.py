"""What a column looked like in training. Reasons and drift are measured against it."""

from functools import cached_property

import msgspec
import numpy as np

from models.arrays import Floats, Indices
from models.table.features import Encoding

_CATEGORY_BINS = 20
_TOLERANCE = 0.1
# Neighbouring points of a series are alike, so a window of usual ones is far from the whole.
SERIES_WINDOW = 200


class Profile(msgspec.Struct, dict=True):
    typical: float
    edges: list[float]
    counts: list[int]
    """Per bin: below all seen, between each pair of edges, above all seen, and gaps."""
    tolerance: float
    """How far usual traffic may lie from `counts`, however much of it there is."""

    @classmethod
    def fit(cls, encoding: Encoding, values: Floats) -> Profile:
        known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        typical = float(np.quantile(known, 0.5, method="nearest"))
        if encoding.column.type == "category":
            count = len(encoding.categories)
            typical, edges = 0.0, np.r_[: min(count, _CATEGORY_BINS), count].astype(float)
        else:
            deciles = np.quantile(known, np.linspace(0, 1, 11), method="nearest").clip(max=1e308)
            # A value that many rows share gets a bin to itself.
            edges = np.unique(np.r_[deciles, np.nextafter(deciles, np.inf)])
        profile = cls(typical, edges.tolist(), [], _TOLERANCE)
        profile.counts = profile.histogram(values).tolist()
        return profile

    @classmethod
    def fit_in_time_order(cls, encoding: Encoding, values: Floats) -> Profile:
        """Tolerates as much again as any window of the values differs from the whole."""
        profile = cls.fit(encoding, values)
        windows = np.array_split(values, max(1, len(values) // (SERIES_WINDOW // 2)))
        profile.tolerance += max(profile.distance(profile.histogram(part)) for part in windows)
        return profile

    @cached_property
    def _edges(self) -> Floats:
        return np.array([*self.edges, np.inf])

    def histogram(self, values: Floats) -> Indices:
        # NaN sorts after infinity, into the last bin.
        bins = np.searchsorted(self._edges, values, side="right")
        return np.bincount(bins, minlength=len(self._edges) + 1)

    def distance(self, histogram: Indices) -> float:
        """Total variation: the share of records that would have to change bins."""
        expected = np.array(self.counts) / sum(self.counts)
        return float(np.abs(histogram / histogram.sum() - expected).sum() / 2)
