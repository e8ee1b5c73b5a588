"""What a user can ask of a training job."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from models.series.options import SeriesOptions
from models.tabular.options import DadsOptions


class TrainingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"seed": 1}]})

    seed: int = Field(0, ge=0, lt=2**32, description="The same seed and data repeat a run.")
    activate: Literal["auto", "always", "never"] = Field(
        "auto", description="`auto` holds back a degenerate or clearly worse version."
    )
    policy_only: bool = Field(False, description="Score with the RL policy alone.")
    dads: DadsOptions = Field(DadsOptions(), description="Hyper-parameters for tables.")
    series: SeriesOptions = Field(SeriesOptions(), description="Hyper-parameters for series.")
