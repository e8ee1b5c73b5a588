"""Flagged points of a series, merged into incidents."""

from dataclasses import dataclass, field, replace
from typing import Any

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
    explanation: Any = field(default_factory=dict)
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


def advance(
    current: Incident | None, series: str, flagged: list[tuple[int, float]], now: int, step: int
) -> list[Incident]:
    """The open incident and those that follow it, after new (time, score) pairs up to `now`."""
    quiet = QUIET_STEPS * step
    incidents = [replace(current)] if current else []
    for time, score in flagged:
        if incidents and incidents[-1].start - time > quiet:
            continue  # A late point from before the open incident.
        if not incidents or time - incidents[-1].end > quiet:
            incidents.append(Incident(series, time, time))
        last = incidents[-1]
        last.start, last.end, last.points = (
            min(last.start, time),
            max(last.end, time),
            last.points + 1,
        )
        if score > last.peak_score:
            last.peak_time, last.peak_score = time, score
    for incident in incidents:
        incident.open = bool(now - incident.end <= quiet)
    return incidents
