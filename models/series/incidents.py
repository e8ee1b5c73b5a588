"""Flagged points of a series, merged into incidents."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from models.table.times import to_datetime

# An incident ends after this many steps without a flagged point, so a wavering score is one.
QUIET_STEPS = 20


@dataclass
class Incident:
    series: str
    start: int
    end: int
    id: int | None = None
    open: bool = True
    points: int = 0
    peak_time: int = 0
    peak_score: float = -1
    explanation: Any = None
    """Of the peak; None until it has been explained."""
    record: str = "{}"
    """The point at the peak, as JSON."""

    def described(self) -> dict[str, Any]:
        """As replies and webhooks show it."""
        return {
            "id": self.id,
            "series": self.series or None,
            "status": "open" if self.open else "closed",
            "start": to_datetime(self.start),
            "end": to_datetime(self.end),
            "points": self.points,
            "peak_time": to_datetime(self.peak_time),
            "peak_score": self.peak_score,
            "sensors": [reason["column"] for reason in self.explanation["reasons"]],
            **self.explanation,
        }


class Advanced(NamedTuple):
    incident: Incident
    parts: list[Incident]
    """The stored incidents that it continues, oldest id first. It has the id of that one."""


def advance(
    stored: list[Incident], series: str, flagged: list[tuple[int, float]], now: int, step: int
) -> list[Advanced]:
    """Joins new flagged (time, score) pairs, in any order, to the stored incidents near them.

    `now` is how far the series is known to go on from the request's last point.
    """
    quiet, joined = QUIET_STEPS * step, list[Advanced]()
    new = [Incident(series, time, time, None, True, 1, time, score) for time, score in flagged]
    for part in sorted([*stored, *new], key=lambda each: each.start):
        if not joined or part.start - joined[-1].incident.end > quiet:
            joined.append(Advanced(replace(part, points=0), []))
        whole, parts = joined[-1]
        whole.end, whole.points = max(whole.end, part.end), whole.points + part.points
        if part.peak_score > whole.peak_score:
            whole.peak_time, whole.peak_score = part.peak_time, part.peak_score
            whole.explanation, whole.record = part.explanation, part.record
        parts += [part] if part.id else []
    for whole, parts in joined:
        parts.sort(key=lambda each: each.id or 0)
        # A late point opens no closed incident again, unless it is now the last flagged one.
        running = not any(part.end == whole.end and not part.open for part in parts)
        whole.id, whole.open = parts[0].id if parts else None, running and now - whole.end <= quiet
    return joined


def known_until(times: list[int], step: int) -> int:
    """The last of these rising times that follows the first without a pause."""
    pauses = (early for early, late in pairwise(times) if late - early > QUIET_STEPS * step)
    return next(pauses, times[-1])
