"""What each column holds, and what the detector does with it."""

from dataclasses import dataclass, field
from typing import Literal

KindName = Literal["tabular", "timeseries"]
ColumnType = Literal["number", "boolean", "category", "time", "date", "text", "empty"]
NUMERIC = ("number", "boolean")
Role = Literal["feature", "id", "timestamp", "series", "label", "ignored"]


@dataclass(frozen=True)
class Notation:
    """How numbers and times are written, where the cells leave that open."""

    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None

    def otherwise(self, other: Notation) -> Notation:
        return Notation(
            self.decimal or other.decimal,
            self.date_format or other.date_format,
            self.timezone or other.timezone,
        )


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    role: Role = "feature"
    note: str | None = None
    """Why the column is not learned from."""
    optional: bool = False
    notation: Notation = field(default_factory=Notation)
    values_seen: int = 0
    """How many values the type was judged from."""


def with_role(columns: list[Column], role: Role) -> Column | None:
    return next((column for column in columns if column.role == role), None)


def features_of(columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.role == "feature"]
