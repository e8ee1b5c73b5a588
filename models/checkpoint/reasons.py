"""Why a record or a point got its score."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from models.arrays import Floats, Indices
from models.checkpoint.model import Model
from models.table.features import UNSEEN

_MOST_REASONS = 3
_SMALLEST_SHARE = 0.05
# Of a wide table, only the columns furthest from usual are tried.
_MOST_TRIED = 64
# Where two columns each suffice, resetting one changes nothing; its effect alone still shows it.
_WEIGHT_ALONE = 0.3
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


class Explainer:
    def __init__(self, model: Model) -> None:
        manifest = model.manifest
        self._model, self._features = model, manifest.features
        self._typical = np.array([profile.typical for profile in manifest.profiles])
        self._range = np.array(manifest.landmarks.low), np.array(manifest.landmarks.high)
        # The usual range of each column. For a category or a time, it is just the typical value.
        self._lowest, self._highest = self._typical.copy(), self._typical.copy()
        for feature, column in enumerate(self._features.sources):
            if self._features.encodings[column].column.type in ("number", "boolean"):
                self._lowest[column], self._highest[column] = (end[feature] for end in self._range)
        self._anomalies = np.array(manifest.landmarks.anomalies).reshape(-1, len(self._range[0]))

    def record(self, values: Floats) -> Explanation:
        """Credits a column with what the score loses when it alone is made usual."""
        away = deviations(self._features.expand(values[None])[0], *self._range)
        tried = np.argsort(-self._per_column(np.abs(away)))[:_MOST_TRIED]
        one_hot, typical = np.arange(len(values)) == tried[:, None], self._typical
        just_usual = np.fmin(np.fmax(values, self._lowest), self._highest)
        trials = [
            np.where(one_hot, *each)
            for each in ((typical, values), (just_usual, values), (values, typical))
        ]
        raw = self._model.raw(np.vstack([values, typical, *trials]))
        at_median, at_edge, alone = raw[2:].reshape(3, -1)
        weights = np.zeros(len(values))
        weights[tried] = 2 * raw[0] - at_median - at_edge + _WEIGHT_ALONE * (alone - raw[1])
        return self._explanation(values, weights, away, self._range)

    def points(self, series: str, times: Indices, values: Floats, first: int) -> list[Explanation]:
        """One for each point from `first` on."""
        usual = self._model.series.usual_range(series)
        runs = self._model.runs(series, times, values, first)
        blame = np.concatenate([self._model.series.blame(run, series, skip) for run, skip in runs])
        away = deviations(self._features.expand(values[first:]), *usual)
        rows = zip(values[first:], np.nan_to_num(blame), away, strict=True)
        return [self._explanation(row, self._per_column(by), far, usual) for row, by, far in rows]

    def _per_column(self, per_feature: Floats) -> Floats:
        return np.bincount(self._features.sources, per_feature, len(self._typical)).astype(float)

    def _explanation(
        self, values: Floats, weights: Floats, away: Floats, usual: tuple[Floats, Floats]
    ) -> Explanation:
        shares = weights.clip(0) / (weights.clip(0).sum() or 1)
        leading = np.argsort(-shares, kind="stable")[:_MOST_REASONS]
        reasons = [
            self._reason(index, float(values[index]), float(shares[index]), usual)
            for index in leading
            if shares[index] >= _SMALLEST_SHARE * shares.max() > 0
        ]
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
