"""What a user can set on a detector, and what that makes of its columns."""

from dataclasses import replace
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from croniter import croniter
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from models.errors import Notice, listed
from models.limits import MAX_COLUMNS
from models.table.cells import match_names
from models.table.schema import Column, ColumnType, Notation, Role


def _known_zone(name: str) -> str:
    if name not in _ZONES:
        raise ValueError("not a time zone; use a name such as Europe/Berlin")
    return name


def _cron(schedule: str) -> str:
    if len(schedule.split()) > 5 or not croniter.is_valid(schedule, strict=True):
        raise ValueError("not a cron schedule; use five fields, such as '0 3 * * 1'")
    return schedule


_ZONES = available_timezones() - {"localtime", "Factory"}
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=r"^[^\x00]*$"),
]
Zone = Annotated[str, AfterValidator(_known_zone)]
Names = Annotated[list[Text], Field(max_length=MAX_COLUMNS)]


class NotationOptions(BaseModel):
    decimal: Literal[".", ","] | None = Field(None, description="Settles numbers like `1,201`.")
    date_format: Text | None = Field(
        None, description="Settles dates like `01/03/2024`: a strftime pattern, `epoch` or `excel`."
    )
    timezone: Zone | None = Field(
        None, description="The zone of times that name none, such as `Europe/Berlin`."
    )

    @property
    def notation(self) -> Notation:
        return Notation(self.decimal, self.date_format, self.timezone)


class DetectorSettings(NotationOptions):
    model_config = ConfigDict(extra="forbid")

    id_column: Text | None = Field(None, description="Names each record of a table.")
    timestamp_column: Text | None = Field(None, description="`timestamp` by default, for series.")
    series_column: Text | None = Field(None, description="One value per machine or asset.")
    cycle_timezone: Zone | None = Field(
        None, description="The clock that a series' cycles follow; `timezone` by default."
    )
    label_column: Text | None = Field(None, description="Holds labels; never a feature.")
    ignore_columns: Names = []
    categorical_columns: Names = []
    optional_columns: Names = Field([], description="Columns that a request may leave out.")
    column_types: dict[Text, Literal["number", "boolean", "category", "time"]] = Field(
        {}, max_length=MAX_COLUMNS, description="Corrects a column's type, and learns from it."
    )
    keep_flagged: bool = Field(True, description="Keep flagged live records for review.")
    traffic_days: int = Field(
        30, ge=1, le=36_500, description="How long flagged records and streamed points are kept."
    )
    keep_versions: int = Field(20, ge=1, le=10_000, description="Besides the active version.")
    retrain_cron: Annotated[Text, AfterValidator(_cron)] | None = Field(
        None, description="Retrain on this schedule, in UTC."
    )
    retrain_after_labels: int | None = Field(
        None, ge=1, le=1_000_000, description="Retrain after this many new labels."
    )

    def column_for(self, role: Role) -> str | None:
        return getattr(self, f"{role}_column")

    def with_label_column(self, name: str | None) -> Self:
        """An earlier label column is ignored from now on, lest it turn into a feature."""
        ignored = [
            each for each in (*self.ignore_columns, self.label_column) if each and each != name
        ]
        return self.model_copy(
            update={"label_column": name, "ignore_columns": list(dict.fromkeys(ignored))}
        )

    def unmatched(self, columns: list[Column]) -> list[Notice]:
        """A warning about named columns that no upload has, which are likely misspelt."""
        named = [
            *self.ignore_columns,
            *self.categorical_columns,
            *self.optional_columns,
            *self.column_types,
            self.label_column,
        ]
        present = [column.name for column in columns]
        unknown = [
            each
            for each in dict.fromkeys(named)
            if each and each not in present and not match_names([each], present)
        ]
        detail = f"The settings name {listed(unknown)}, but no upload has such a column."
        return [Notice("unknown_columns", detail)] if unknown and columns else []


def assign_roles(
    inferred: list[Column],
    settings: DetectorSettings,
    key_roles: tuple[Role, ...],
    unlearned: dict[ColumnType, str],
) -> list[Column]:
    names = [column.name for column in inferred]

    def named(*wanted: str | None) -> dict[str, str]:
        matches = match_names([name for name in wanted if name], names)
        return {column: setting for setting, column in matches.items()}

    roles: dict[str, Role] = {
        **dict.fromkeys(named(*settings.ignore_columns), "ignored"),
        **{name: role for role in key_roles for name in named(settings.column_for(role))},
        **dict.fromkeys(named(settings.label_column), "label"),
    }
    types: dict[str, ColumnType] = {
        **dict.fromkeys(named(*settings.categorical_columns), "category"),
        **{name: settings.column_types[key] for name, key in named(*settings.column_types).items()},
        **dict.fromkeys(named(settings.timestamp_column), "time"),
    }
    optional = named(*settings.optional_columns)

    def corrected(column: Column) -> Column:
        if column.name in types:
            column = replace(column, type=types[column.name], note=None)
        if column.name in roles:
            left_out = roles[column.name] == "ignored" and column.name in optional
            return replace(column, role=roles[column.name], note=None, optional=left_out)
        column = replace(column, note=unlearned.get(column.type, column.note))
        role: Role = "ignored" if column.note else "feature"
        return replace(column, role=role, optional=column.name in optional)

    return [corrected(column) for column in inferred]
