"""From typed columns to the numbers that a detector learns from.

*Values* have one float per feature column: a number, a category's code, or the hour of the week.
*Features* spread categories and times over several floats. NaN is a gap in both.
"""

from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from models.arrays import Flags, Floats, Indices
from models.limits import MAX_CATEGORIES
from models.table.schema import Column
from models.table.times import SECOND

UNSEEN = -1.0
_MOST_INDICATORS = 24
_RARE_SHARE = 0.005
_HOUR = 3_600 * SECOND
_HOURS_FROM_MONDAY_TO_1970 = 72


def hour_of_week(micros: Floats) -> Floats:
    return (micros / _HOUR + _HOURS_FROM_MONDAY_TO_1970) % 168


class Encoding(msgspec.Struct, dict=True, omit_defaults=True):
    """How one column becomes features."""

    column: Column
    categories: list[str] = []
    """Most frequent first. A category's code is its position."""
    counts: list[int] = []
    indicated: list[int] = []
    """The codes with a feature of their own. The rest are pooled."""

    @classmethod
    def fit(cls, column: Column, read: pl.Series, is_anomaly: Flags) -> Encoding:
        if column.type != "category":
            return cls(column)
        tally = (
            pl.DataFrame({"word": read, "anomaly": is_anomaly})
            .drop_nulls()
            .group_by("word")
            .agg(count=pl.len(), anomalies=pl.col("anomaly").sum())
            .sort("count", "word", descending=[True, False])
            .head(MAX_CATEGORIES)
            .with_row_index("code")
        )
        common = tally.filter(pl.col("count") >= max(3, _RARE_SHARE * len(read)))
        telling = tally.filter(pl.col("anomalies") >= 3).top_k(8, by=["anomalies", "code"])
        indicated = sorted({*common["code"].head(_MOST_INDICATORS), *telling["code"]})
        return cls(column, tally["word"].to_list(), tally["count"].to_list(), indicated)

    def values(self, read: pl.Series) -> Floats:
        if self.column.type == "category":
            if self._zero_padded:
                read = read.replace(self._zero_padded)
            codes = read.cast(self._enum, strict=False).to_physical().cast(pl.Float64)
            return codes.fill_null(UNSEEN).set(read.is_null(), None).to_numpy()
        numbers = read.cast(pl.Float64).to_numpy()
        return hour_of_week(numbers) if self.column.type == "time" else numbers

    def features(self, values: Floats) -> Floats:
        if self.column.type == "category":
            return self._feature_rows[np.where(np.isnan(values), -2, values).astype(int)]
        if self.column.type == "time":
            angle = values * (2 * np.pi / 24)
            return np.column_stack([np.sin(angle), np.cos(angle), np.floor(values / 24)])
        return values[:, None]

    @cached_property
    def _zero_padded(self) -> dict[str, str]:
        """A spreadsheet turns the zip code 02134 into 2134."""
        known = set(self.categories)
        padded = (each for each in self.categories if each.startswith("0") and each.isdecimal())
        return {bare: each for each in padded if (bare := each.lstrip("0") or "0") not in known}

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(self.categories)

    @cached_property
    def _feature_rows(self) -> Floats:
        """Each code's indicators and rarity; then the same for a gap and for an unseen word."""
        counts = np.array([*self.counts, np.nan, 0.5])
        rows = np.zeros((len(counts), len(self.indicated) + 1), np.float32)
        rows[self.indicated, range(len(self.indicated))] = 1
        rows[:, -1] = np.log(max(1, sum(self.counts)) / counts)
        rows[-2] = np.nan
        return rows


class Features(msgspec.Struct, dict=True):
    encodings: list[Encoding]

    def expand(self, values: Floats) -> Floats:
        """Numbers first, then what the other columns spread into."""
        plain, spread = self._layout
        if not spread:
            return values
        parts = [self.encodings[index].features(values[:, index]) for index in spread]
        return np.concatenate([values[:, plain], *parts], axis=1)

    @cached_property
    def sources(self) -> Indices:
        """The column that each feature comes from."""
        plain, spread = self._layout
        widths = [self.encodings[index].features(np.empty(0)).shape[1] for index in spread]
        return np.r_[plain, np.repeat(spread, widths)].astype(int)

    @cached_property
    def _layout(self) -> tuple[list[int], list[int]]:
        types = [encoding.column.type for encoding in self.encodings]
        spread = [index for index, kind in enumerate(types) if kind in ("category", "time")]
        return sorted(set(range(len(types))) - set(spread)), spread
