"""Guess how to set a detector up for a file. Nothing is stored."""

import re
from dataclasses import dataclass

from models.table.cells import Table
from models.table.column_types import infer_column
from models.table.schema import NUMERIC, KindName

_LIKELY_NAMES = {
    "id_column": r"((record|transaction|payment|event)[ _]?)?(id|uuid)",
    "label_column": r"(is[ _]?)?(label|anomaly|fraud|fault|outlier)",
    "series_column": r"(series|machine|asset|device)([ _]?(id|name))?",
    "timestamp_column": r"time|timestamp|date|date[ _]?time|ts",
}


@dataclass
class Preview:
    columns: list[str]
    kind: KindName
    settings: dict[str, str]
    """The column that each setting probably names."""


def preview(table: Table) -> Preview:
    settings = {
        setting: name
        for setting, pattern in _LIKELY_NAMES.items()
        for name in reversed(table.names)
        if re.fullmatch(pattern, name, re.IGNORECASE)
    }
    others = (name for name in table.names if name not in settings.values())
    # A time column with nothing but numbers beside it looks like sensor readings.
    readings = (
        "timestamp_column" in settings
        and "id_column" not in settings
        and all(
            infer_column(name, table.column(name)).type in (*NUMERIC, "empty") for name in others
        )
    )
    return Preview(table.names, "timeseries" if readings else "tabular", settings)
