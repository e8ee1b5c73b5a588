"""What can go wrong with a request, in words for the user."""

from dataclasses import dataclass


class Refusal(Exception):
    """A request that cannot be met. The message is shown to the user."""


class BadInput(Refusal):
    pass


class TooLarge(Refusal):
    pass


class UnsupportedFormat(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class Unauthorized(Refusal):
    pass


class Forbidden(Refusal):
    pass


class BrokenCheckpoint(Refusal):
    pass


@dataclass(frozen=True)
class Notice:
    """A warning in a reply. `row` counts data rows from 1, and is the first one concerned."""

    code: str
    detail: str
    row: int | None = None


_MOST_OF_A_KIND = 10


def summarised(notices: list[Notice]) -> list[Notice]:
    """The first few notices of each code, then a count of the rest."""
    by_code: dict[str, list[Notice]] = {}
    for notice in notices:
        by_code.setdefault(notice.code, []).append(notice)
    kept = []
    for code, alike in by_code.items():
        kept += alike[:_MOST_OF_A_KIND]
        if rest := alike[_MOST_OF_A_KIND:]:
            kept.append(Notice(code, f"{len(rest):,} more warnings of this kind are left out."))
    return kept


def quoted(value: object) -> str:
    """A user's value, short and printable enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: list[str], most: int = 8) -> str:
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
