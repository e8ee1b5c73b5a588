from dataclasses import dataclass

import polars as pl

from models.table.cells import Table
from models.table.schema import Column, KindName


@dataclass(frozen=True)
class Snapshot:
    """A detector's data, as training gets it."""

    kind: KindName
    columns: list[Column]
    tables: list[Table]
    rows: pl.DataFrame
    """The rows to learn from: those `in_force`, with their `position`, which counts through all
    of `tables`, and `alerted`: whether they lie in an incident that nobody has reviewed."""
    trusted: set[str]
    """Columns whose type the user set, and that are therefore learned from whatever they hold."""
    zone: str = "UTC"
    """Whose clock daily and weekly cycles follow."""
