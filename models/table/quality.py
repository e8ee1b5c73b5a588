"""Look an upload over before it is stored, and report on its quality."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from models.errors import BadInput, Notice, listed, quoted
from models.limits import MAX_CATEGORIES
from models.table.reader import Reader
from models.table.schema import Column, features_of, with_role


@dataclass
class Quality:
    gaps: dict[str, int] = field(default_factory=dict)
    """Missing values per column."""
    constant_columns: list[str] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    duplicate_rows: int = 0


def assess(reader: Reader) -> tuple[Quality, pl.Series]:
    """Read every feature, which refuses what is ambiguous. Also gives a hash of each row."""
    present = [column for column in reader.columns if column.name in reader.names]
    quality = Quality(ignored_columns=[c.name for c in present if c.role == "ignored"])
    row_hashes = pl.zeros(reader.table.height, pl.UInt64, eager=True)
    for column in features_of(present):
        values = reader.read(column)
        if column.type == "category" and values.n_unique() > MAX_CATEGORIES:
            raise BadInput(
                f"Column {quoted(column.name)} has over {MAX_CATEGORIES:,} categories. "
                "Add it to ignore_columns."
            )
        if values.has_nulls():
            quality.gaps[column.name] = values.null_count()
        if len(values) > 1 and values.min() == values.max():
            quality.constant_columns.append(column.name)
        row_hashes = row_hashes * 31 + values.hash()
    if features_of(present) and not with_role(present, "timestamp"):
        quality.duplicate_rows = len(row_hashes) - row_hashes.n_unique()
    reader.notices += _notices(reader, present)
    return quality, row_hashes


def _notices(reader: Reader, present: list[Column]) -> list[Notice]:
    notices = [ignored_notice(column) for column in present if column.note]
    notices += [
        Notice(
            "time_column", f"Column {quoted(column.name)} gives hour and weekday, never the date."
        )
        for column in features_of(present)
        if column.type == "time"
    ]
    if absent := [c.name for c in features_of(reader.columns) if c.name not in reader.names]:
        detail = f"This upload lacks {listed(absent)}, which earlier ones have."
        notices.append(Notice("absent_columns", detail))
    return notices


def ignored_notice(column: Column) -> Notice:
    detail = f"Column {quoted(column.name)} is not learned from: {column.note}."
    return Notice("ignored_column", detail)


def combined_quality(reports: list[Quality], columns: list[Column]) -> Quality:
    """Over several uploads. Duplicates count within an upload."""
    constant = [set(quality.constant_columns) for quality in reports]
    return Quality(
        gaps=dict(sum((Counter(quality.gaps) for quality in reports), Counter())),
        constant_columns=sorted(set.intersection(*constant)) if constant else [],
        ignored_columns=[column.name for column in columns if column.role == "ignored"],
        duplicate_rows=sum(quality.duplicate_rows for quality in reports),
    )
