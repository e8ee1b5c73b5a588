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
    """The rows to learn from: their keys, `label`, `label_id`, `upload_id`, and `position`,
    which counts through all of `tables`. Points also have `alerted`: in an unreviewed incident."""
    trusted: set[str]
    """Columns whose type the user set, and that are therefore learned from whatever they hold."""
