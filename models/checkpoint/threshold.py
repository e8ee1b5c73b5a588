"""The rule that turns scores into verdicts."""

from typing import Literal, Self

import msgspec
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.arrays import Floats
from models.checkpoint.calibration import false_alarm_rate_at, score_at


class Thresholds(msgspec.Struct):
    """What a version knows that a rule can ask of it."""

    auto: float
    alert_rates: list[float]
    scores: list[float]
    """The score that flags each of `alert_rates`, among the training records."""
    weekly_incidents: list[float] = []
    """Of a series detector: how many each of those scores opens in a series."""

    @classmethod
    def fit(cls, auto: float, scores: Floats) -> Thresholds:
        rates = np.geomspace(0.5 / len(scores), 1, 400)
        return cls(auto, rates.tolist(), np.quantile(scores, 1 - rates).tolist())

    def alert_rate_at(self, threshold: float) -> float:
        return float(np.interp(threshold, self.scores[::-1], self.alert_rates[::-1], right=0))

    def score_for_incidents(self, per_week: float) -> float:
        """Beyond what the history shows, the score's own scale of rarity goes on."""
        rarest = int(np.searchsorted(self.weekly_incidents, 0, side="right"))
        if rarest == len(self.scores):
            return self.auto
        if per_week < self.weekly_incidents[rarest]:
            rate = (
                false_alarm_rate_at(self.scores[rarest]) * per_week / self.weekly_incidents[rarest]
            )
            return score_at(rate) if rate else self.scores[rarest]
        return self.scores[int(np.searchsorted(self.weekly_incidents, per_week, side="right")) - 1]


class ThresholdRule(BaseModel):
    """Exactly one of the five."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"alert_rate": 0.02}]}
    )

    auto: Literal[True] | None = Field(None, description="Let each version choose.")
    value: float | None = Field(None, ge=0, le=1, description="A fixed score.")
    alert_rate: float | None = Field(
        None, gt=0, lt=1, description="The share flagged of records like the uploaded ones."
    )
    false_alarm_rate: float | None = Field(
        None, gt=0, lt=1, description="The share flagged of usual records."
    )
    incidents_per_week: float | None = Field(
        None, ge=1e-6, le=1e6, description="For each series, on data like the history."
    )

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        return self

    @property
    def fixed(self) -> float | None:
        """The threshold, if it is the same for every version."""
        return score_at(self.false_alarm_rate) if self.false_alarm_rate else self.value

    def resolve(self, version: Thresholds) -> float:
        if self.alert_rate:
            return float(np.interp(self.alert_rate, version.alert_rates, version.scores))
        if self.incidents_per_week:
            return version.score_for_incidents(self.incidents_per_week)
        return version.auto if self.fixed is None else self.fixed
