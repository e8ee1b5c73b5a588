"""Cells as instants: microseconds since 1970, in UTC."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from models.arrays import Floats
from models.table.dates import read_date

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST, LATEST = -5e9 * SECOND, 8e9 * SECOND  # The years 1811 and 2223.

_TIME_OF_DAY = (
    r"(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"\s*(?P<half>[AaPp])?\.?[Mm]?\.?\s*(?P<zone>Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
)
_PARTS = rf"^\s*(?P<date>[^:]+?)(?:[Tt_ ,]+{_TIME_OF_DAY})?\s*$"
_SPREADSHEET_DAYS_TO_1970 = 25_569


def to_micros(time: datetime) -> int:
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH) // timedelta(0, 0, 1)


def to_datetime(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(micros))


def from_epoch(numbers: Floats) -> Floats:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by size."""
    unit = np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers))
    return np.round(numbers * np.array([1e6, 1e3, 1, 1e-3])[unit])


def from_spreadsheet(days: pl.Series) -> pl.Series:
    """Wall-clock times. A serial number is exact to about a millisecond."""
    millis = ((days - _SPREADSHEET_DAYS_TO_1970) * (DAY / 1000)).round()
    return (millis * 1000).cast(pl.Int64, strict=False)


def split_times(text: pl.Series) -> pl.DataFrame:
    """The `date` as written, the time of day as `clock`, and the zone's `offset` if it has one."""

    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int64).fill_null(0)

    # ISO 8601's basic form has no colons.
    if not text.head(1).str.contains(":", literal=True).all():
        text = text.str.replace(r"^(\d{8}T\d\d)(\d\d)(\d\d)", "${1}:${2}:${3}")
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = (number("hour") % 12 + 12 * afternoon).fill_null(pl.col("hour").cast(pl.Int64))
    seconds = pl.col("second").str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
    offset = (number("zone_hour") * 3600 + number("zone_minute") * 60) * SECOND
    return (
        text.str.extract_groups(_PARTS)
        .struct.unnest()
        .select(
            "date",
            clock=((hour * 3600 + number("minute") * 60 + seconds) * SECOND).round().cast(pl.Int64),
            offset=pl.when(pl.col("sign") == "-")
            .then(-offset)
            .when(pl.coalesce("sign", "zone").is_not_null())
            .then(offset),
        )
    )


def wall_clock(parts: pl.DataFrame, date_format: str | None) -> pl.Series:
    """The times of `split_times` as the clock on the wall showed them."""
    written = parts["date"].unique().drop_nulls()
    dates = pl.Series([read_date(text, date_format) for text in written], dtype=pl.Date)
    days = parts["date"].replace_strict(written, dates.cast(pl.Int64), default=None)
    return days.cast(pl.Int64) * DAY + parts["clock"].fill_null(0)


def in_zone(wall: pl.Series, timezone: str, second_pass: pl.Series) -> pl.Series:
    """Wall-clock times as instants; null for a time that the zone's clocks skipped."""
    which = second_pass.replace_strict({False: "earliest", True: "latest"}, return_dtype=pl.String)
    local = wall.cast(pl.Datetime("us"))
    return local.dt.replace_time_zone(timezone, ambiguous=which, non_existent="null").dt.epoch("us")


def seen_before(wall: pl.Series, series: pl.Series) -> pl.Series:
    """In the hour that comes twice, the order of the rows tells the second pass from the first."""
    time = pl.col("wall")
    oldest_first = time.first() <= time.last()
    first = pl.when(oldest_first).then(time.is_first_distinct()).otherwise(time.is_last_distinct())
    return pl.DataFrame({"wall": wall, "series": series}).select(~first.over("series")).to_series()
