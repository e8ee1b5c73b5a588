"""Why a row got its score, in the same terms for every kind of detector."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from models.arrays import Floats
from models.checkpoint.manifest import Manifest
from models.table.features import UNSEEN

_MOST_REASONS = 3
_SMALLEST_SHARE = 0.05
_A_NEW_CATEGORY = "(new)"
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

Resemblance = Literal["labeled_anomaly", "new"]


@dataclass
class Reason:
    column: str
    value: Any
    share: float
    """This column's part in the score, from 0 to 1."""
    usual_range: tuple[float, float] | None = None
    usual_values: list[str] | None = None
    expected: float | None = None
    """In a series: the channel's expected value at that point, in its own units."""
    low: float | None = None
    high: float | None = None
    """99% of its usual values lie between these, at that point."""
    given: list[str] | None = None
    """The channels that the expectation follows from, if it does."""
    summary: str | None = None
    """The same in words."""


@dataclass
class Explanation:
    reasons: list[Reason]
    resembles: Resemblance

    def name_new_categories(self, record: str) -> None:
        """A code cannot say which new category it was; the record's JSON can."""
        for reason in self.reasons:
            if reason.value is _A_NEW_CATEGORY:
                reason.value = msgspec.json.decode(record).get(reason.column)


def deviations(features: Floats, low: Floats, high: Floats) -> Floats:
    """How far features lie from the middle of their usual range; its ends are near 1 and -1."""
    features, low, high = (np.clip(each, -1e150, 1e150) for each in (features, low, high))
    reach = np.maximum((high - low) / 2, 1e-9 * np.abs(high) + 1e-12)
    return np.nan_to_num(np.arcsinh((features - (low + high) / 2) / reach))


def _shares(weights: Floats) -> Floats:
    return weights.clip(0) / (weights.clip(0).sum() or 1)


class Explainer:
    """Turns each column's weight in a score into reasons."""

    def __init__(self, manifest: Manifest) -> None:
        self._features, basis = manifest.features, manifest.reason_basis
        self._anomalies = np.array(basis.anomalies).reshape(-1, len(self._features.sources))

    def per_column(self, per_feature: Floats) -> Floats:
        return np.bincount(
            self._features.sources, per_feature, len(self._features.encodings)
        ).astype(float)

    def strongest(self, per_feature: Floats) -> Floats:
        """Like `per_column`, but a column weighs as much as its heaviest feature."""
        weights = np.zeros(len(self._features.encodings))
        np.maximum.at(weights, self._features.sources, per_feature)
        return weights

    def reasons(
        self, values: Floats, weights: Floats, usual: tuple[Floats, Floats]
    ) -> list[Reason]:
        """`usual` is the usual range of each feature."""
        shares = _shares(weights)
        return [
            self._reason(index, float(values[index]), float(shares[index]), usual)
            for index in np.argsort(-shares, kind="stable")[:_MOST_REASONS]
            if shares[index] >= _SMALLEST_SHARE * shares.max() > 0
        ]

    def explanation(
        self, values: Floats, weights: Floats, away: Floats, usual: tuple[Floats, Floats]
    ) -> Explanation:
        """`away` holds the row's `deviations` from `usual`."""
        shares, reasons = _shares(weights), self.reasons(values, weights, usual)
        # Alike: on the columns that drive the score, far closer to an anomaly than to the usual.
        focus = shares[self._features.sources] ** 2
        distances = (self._anomalies - away) ** 2 @ focus
        alike = distances.min(initial=np.inf) < 0.25 * (away**2 @ focus)
        return Explanation(reasons, "labeled_anomaly" if alike else "new")

    def _reason(
        self, index: int, value: float, share: float, usual: tuple[Floats, Floats]
    ) -> Reason:
        encoding = self._features.encodings[index]
        reason = Reason(encoding.column.name, None if np.isnan(value) else value, round(share, 3))
        if encoding.column.type == "category":
            reason.usual_values = encoding.categories[:3]
            if reason.value is not None:
                reason.value = (
                    _A_NEW_CATEGORY if value == UNSEEN else encoding.categories[int(value)]
                )
        elif encoding.column.type == "time":
            if reason.value is not None:
                day, minutes = divmod(int(value * 60), 24 * 60)
                reason.value = f"{_DAYS[day]} {minutes // 60:02}:{minutes % 60:02} UTC"
        else:
            feature = np.argmax(self._features.sources == index)
            reason.usual_range = float(usual[0][feature]), float(usual[1][feature])
        return reason
