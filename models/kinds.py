"""The kinds of detector. Whatever differs between them in `models` is chosen here."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import polars as pl

from models.checkpoint.model import Model
from models.errors import BadInput, Notice, listed, quoted
from models.series.model import SeriesModel
from models.series.timeline import arrange, check_gaps, check_repeats
from models.settings import DetectorSettings, assign_roles
from models.table.reader import Reader
from models.table.schema import Column, ColumnType, KindName, Role, with_role
from models.tabular.model import TabularModel


class Kind(ABC):
    """What names a row of this kind, and what scores it."""

    name: ClassVar[KindName]
    model: ClassVar[type[Model]]
    key_roles: ClassVar[tuple[Role, ...]]
    """Of the columns that name a row."""
    unfit_setting: ClassVar[str]
    defaults: ClassVar[dict[str, str]] = {}
    unlearned: ClassVar[dict[ColumnType, str]] = {}
    """Why columns of these types are not learned from."""

    def settings(self, given: dict[str, Any]) -> DetectorSettings:
        if given.get(self.unfit_setting):
            raise BadInput(f"A detector of the kind {self.name!r} takes no {self.unfit_setting}.")
        given = given | {name: given.get(name) or value for name, value in self.defaults.items()}
        special = [
            name.casefold() for key, name in given.items() if key.endswith("_column") and name
        ]
        if len(set(special)) < len(special):
            raise BadInput("The id, timestamp, series and label columns must all differ.")
        return DetectorSettings(**given)

    def columns(self, inferred: list[Column], settings: DetectorSettings) -> list[Column]:
        """The schema in force: what was inferred, corrected by the settings."""
        return assign_roles(inferred, settings, self.key_roles, self.unlearned)

    def require_key_columns(self, reader: Reader, settings: DetectorSettings) -> None:
        for role in self.key_roles:
            name, column = settings.column_for(role), with_role(reader.columns, role)
            if name and (column is None or column.name not in reader.names):
                raise BadInput(
                    f"The table has no column {quoted(name)}, only {listed(reader.table.names)}. "
                    f"Add it, or change the detector's {role}_column."
                )

    @abstractmethod
    def keyed_by(self, settings: DetectorSettings) -> tuple[str | None, ...]:
        """The settings that decide the rows' keys."""

    @abstractmethod
    def read_keys(self, reader: Reader) -> pl.DataFrame | None:
        """None if no column names the rows, so that they are numbered instead."""

    @abstractmethod
    def check_keys(self, keys: pl.DataFrame, row_hashes: pl.Series) -> list[Notice]:
        """Reports what is odd about one table's keys."""


class Tabular(Kind):
    name, model, key_roles, unfit_setting = "tabular", TabularModel, ("id",), "series_column"

    def keyed_by(self, settings: DetectorSettings) -> tuple[str | None, ...]:
        return (settings.id_column,)

    def read_keys(self, reader: Reader) -> pl.DataFrame | None:
        id_column = with_role(reader.columns, "id")
        return reader.keys(id_column).to_frame("record_id") if id_column else None

    def check_keys(self, keys: pl.DataFrame, row_hashes: pl.Series) -> list[Notice]:
        if not len(repeats := (~keys["record_id"].is_first_distinct()).arg_true()):
            return []
        detail = f"{len(repeats):,} rows repeat an earlier row's id, and replace it."
        return [Notice("repeated_ids", detail, repeats[0] + 1)]


class TimeSeries(Kind):
    name, model = "timeseries", SeriesModel
    key_roles, unfit_setting = ("timestamp", "series"), "id_column"
    defaults: ClassVar = {"timestamp_column": "timestamp"}
    unlearned: ClassVar = {"time": "time is never a feature of a series"}

    def keyed_by(self, settings: DetectorSettings) -> tuple[str | None, ...]:
        columns = settings.series_column, settings.timestamp_column
        return *columns, settings.timezone, settings.date_format

    def read_keys(self, reader: Reader) -> pl.DataFrame:
        return reader.points()

    def check_keys(self, keys: pl.DataFrame, row_hashes: pl.Series) -> list[Notice]:
        timelines, rows, points = arrange(keys["series"], keys["time"].to_numpy())
        differs = (row_hashes != row_hashes.gather(rows[points])).to_numpy()
        return check_repeats(rows[points], differs) + check_gaps(timelines)


KINDS: dict[str, Kind] = {kind.name: kind for kind in (Tabular(), TimeSeries())}
