"""The calendar part of a time, as people write it."""

import re
from contextlib import suppress
from datetime import date, datetime

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"

_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})")
_UNMISTAKABLE = (
    *("%Y %m %d", "%Y %m", "%Y%m%d"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y"),
)


def evident_order(dates: list[str]) -> str | None:
    """Whether these dates prove that the day or the month comes first."""
    for first, separator, second, _ in _year_last(dates):
        if int(first) > 12 or separator == ".":
            return DAY_FIRST
        if int(second) > 12:
            return MONTH_FIRST
    return None


def may_start_with_year(dates: list[str]) -> bool:
    """24-03-01, and other short dates in which the last number changes more than the first."""
    short = [parts for parts in _year_last(dates) if len(parts[0]) == len(parts[3]) == 2]
    if not short or len(short) < len(dates):
        return False
    firsts, separators, _, lasts = map(set, zip(*short, strict=True))
    return len(lasts) > len(firsts) or ("-" in separators and len(lasts) == len(firsts))


def with_two_readings(dates: list[str]) -> list[str]:
    parts = ((text, _YEAR_LAST.fullmatch(text)) for text in dates)
    return [text for text, part in parts if part and int(part[1]) != int(part[3])]


def read_date(text: str, date_format: str | None) -> date | None:
    """`date_format` may go on with a time of day, which is not looked at here."""
    spaced = " ".join(re.split(r"[-/.,\s]+", text))
    if _YEAR_LAST.fullmatch(text):
        order = "%m %d" if (date_format or "").startswith(("%m", "%-m")) else "%d %m"
        attempts = [(spaced, f"{order} %Y"), (spaced, f"{order} %y")]
    else:
        attempts = [(spaced, pattern) for pattern in _UNMISTAKABLE]
    if date_format:
        attempts.insert(0, (text, re.split(r"[ T]*%[HIT]", date_format)[0]))
    for written, pattern in attempts:
        with suppress(ValueError, re.error):
            return datetime.strptime(written, pattern).date()
    return None


def _year_last(dates: list[str]) -> list[tuple[str, ...]]:
    return [match.groups() for text in dates if (match := _YEAR_LAST.fullmatch(text))]
