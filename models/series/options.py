"""The hyper-parameters of the time-series detector."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator


class SeriesOptions(BaseModel):
    """Every field has a default that suits most data."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder_width: int = Field(16, ge=8, le=128, description="Units in each encoder layer.")
    encoder_depth: int = Field(
        3, ge=1, le=7, description="Residual blocks. The encoder sees about 2^(depth + 1) points."
    )
    embedding_size: int = Field(16, ge=4, le=320, description="Numbers that describe one point.")
    encoder_steps: int = Field(60, ge=1, le=2_000, description="Updates of the encoder.")
    encoder_batch_size: int = Field(8, ge=2, le=32, description="Crops in each encoder update.")
    encoder_learning_rate: float = Field(3e-3, gt=0, le=0.1, description="The encoder's step size.")

    agent_sees: Literal["both", "embedding", "statistics"] = Field(
        "both", description="The agent's observation. The paper's is the embedding alone."
    )
    agent_width: int = Field(48, ge=8, le=256, description="Units in each Q-network layer.")
    agent_steps: int = Field(600, ge=1, le=5_000, description="Updates of the agent.")
    agent_batch_size: int = Field(256, ge=8, le=512, description="Transitions in each update.")
    agent_learning_rate: float = Field(3e-3, gt=0, le=0.1, description="The agent's step size.")
    discount: float = Field(0.5, ge=0, le=0.99, description="gamma: the weight of later rewards.")
    target_rate: float = Field(
        0.05, gt=0, le=1, description="tau: how far the target network follows in each update."
    )
    input_noise: float = Field(
        0.2, ge=0, le=5, description="The deviation of the noise on observations while learning."
    )
    input_penalty: float = Field(
        2e-3, ge=0, le=1, description="The cost of each input that the Q-network relies on."
    )
    walkers: int = Field(64, ge=1, le=512, description="Episodes that run side by side.")
    candidates: int = Field(
        2,
        ge=1,
        le=64,
        description='After "normal", the agent moves to the farthest of this many random points.',
    )

    join_labels: bool = Field(
        True,
        description="Take labels that are scattered close together as samples of one event, "
        "and learn from the points between them too.",
    )

    novelty_weight: float | None = Field(
        None,
        ge=0,
        le=10,
        description="How much novelty counts. By default the job's own test says.",
    )
    agent_weight: float | None = Field(
        None, ge=0, le=10, description="The same for the agent's belief."
    )

    @model_validator(mode="before")
    @classmethod
    def _without_trees(cls, given: Any) -> Any:
        """A version from release 0.1.0 may hold these, and a retraining repeats its options."""
        if not isinstance(given, dict):
            return given
        return {name: each for name, each in given.items() if name not in ("trees", "tree_weight")}
