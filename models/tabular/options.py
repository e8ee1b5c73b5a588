"""The tabular detector's hyper-parameters. The bounds keep a job's time and memory in reason."""

from pydantic import BaseModel, ConfigDict, Field


class DadsOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    agents: int = Field(6, ge=2, le=16, description="Agents whose scores are averaged.")
    trees: int = Field(32, ge=4, le=100, description="Bagged trees beside each agent.")
    walkers: int = Field(96, ge=8, le=512, description="Records an agent judges in one step.")
    steps: int = Field(300, ge=10, le=3000, description="Steps, each followed by one update.")
    batch_size: int = Field(96, ge=16, le=512, description="Transitions in one update.")
    hidden_units: int = Field(32, ge=4, le=128, description="Width of both hidden layers.")
    learning_rate: float = Field(0.003, gt=0, le=0.1, description="Adam's step size.")
    weight_decay: float = Field(0.5, ge=0, le=5, description="AdamW's pull of weights toward 0.")
    column_penalty: float = Field(
        0.1, ge=0, le=0.5, description="Group lasso that switches off columns of no use."
    )
    discount: float = Field(0.5, ge=0, le=0.99, description="gamma: weight of later rewards.")
    entropy_weight: float = Field(0.2, gt=0, le=2, description="alpha: SAC's temperature.")
    target_rate: float = Field(0.2, gt=0, le=1, description="tau: how fast target critics follow.")

    score_threshold: float = Field(
        0.7, ge=0.05, le=0.95, description="TH_score: in training, an action above this flags."
    )
    random_sampling: float = Field(
        0.7, ge=0.1, le=1, description="p: chance that the next record is random, not by distance."
    )
    candidates: int = Field(10, ge=2, le=32, description="Records that g_d chooses among.")
    confidence_threshold: int = Field(
        3, ge=1, le=20, description="TH_conf: flags in a row that make a record an anomaly."
    )
    label_reward: float = Field(
        1.0, gt=0, le=20, description="alpha_1: for a right verdict on a known record."
    )
    search_reward: float = Field(
        5.0, ge=0, le=20, description="alpha_2: for a find, times its Isolation Forest score."
    )
    usual_reward: float = Field(
        0.5, ge=0, le=20, description="alpha_3: for passing a random record."
    )
    search: bool = Field(True, description="Look for more anomalies among the unlabeled records.")
