"""The rule that turns scores into verdicts."""

from typing import Literal, Self

import msgspec
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.arrays import Floats
from models.checkpoint.calibration import score_at


class Thresholds(msgspec.Struct):
    """What a version knows that a rule can ask of it."""

    auto: float
    alert_rates: list[float]
    scores: list[float]
    """The score that flags each of `alert_rates`, among the training records."""

    @classmethod
    def fit(cls, auto: float, scores: Floats) -> Thresholds:
        rates = np.geomspace(0.5 / len(scores), 1, 400)
        return cls(auto, rates.tolist(), np.quantile(scores, 1 - rates).tolist())

    def alert_rate_at(self, threshold: float) -> float:
        return float(np.interp(threshold, self.scores[::-1], self.alert_rates[::-1], right=0))


class ThresholdRule(BaseModel):
    """Exactly one of the four."""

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

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of auto, value, alert_rate and false_alarm_rate")
        return self

    @property
    def fixed(self) -> float | None:
        """The threshold, if it is the same for every version."""
        return score_at(self.false_alarm_rate) if self.false_alarm_rate else self.value

    def resolve(self, version: Thresholds) -> float:
        if self.alert_rate:
            return float(np.interp(self.alert_rate, version.alert_rates, version.scores))
        return version.auto if self.fixed is None else self.fixed
