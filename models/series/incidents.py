"""Flagged points of a series, merged into incidents."""

from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np

from models.arrays import Floats
from models.series.surprises import trailing
from models.table.times import to_datetime

# An incident ends after this many steps without a flagged point, so a wavering score is one.
QUIET_STEPS = 20


IncidentKind = Literal["anomaly", "silence"]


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
    kind: IncidentKind = "anomaly"

    @property
    def sensors(self) -> list[str]:
        return [reason["column"] for reason in self.explanation["reasons"]]

    def described(self) -> dict[str, Any]:
        """As replies and webhooks show it."""
        return {
            "id": self.id,
            "kind": self.kind,
            "series": self.series or None,
            "status": "open" if self.open else "closed",
            "start": to_datetime(self.start),
            "end": to_datetime(self.end),
            "points": self.points,
            "peak_time": to_datetime(self.peak_time),
            "peak_score": self.peak_score,
            "sensors": self.sensors,
            **self.explanation,
        }


class Advanced(NamedTuple):
    incident: Incident
    parts: list[Incident]
    """The stored incidents that it continues, oldest id first. It has the id of that one."""


class Flagged(NamedTuple):
    time: int
    score: float
    is_turn: bool
    """Whether a lasting fault changes sharply here, which opens another incident."""


def advance(
    stored: list[Incident], series: str, flagged: list[Flagged], now: int, quiet: int
) -> list[Advanced]:
    """Joins new flagged points, in any order, to the stored incidents within `quiet` of them.

    `now` is how far the series is known to go on from the request's last point.
    """
    joined, turns = list[Advanced](), {each.time for each in flagged if each.is_turn}
    # Stored incidents that are this close were parted by a turn.
    ordered = sorted(stored, key=lambda each: each.start)
    turns |= {late.start for early, late in pairwise(ordered) if late.start - early.end <= quiet}
    new = [Incident(series, time, time, None, True, 1, time, score) for time, score, _ in flagged]
    for part in sorted([*stored, *new], key=lambda each: each.start):
        pause = part.start - joined[-1].incident.end if joined else quiet + 1
        if pause > quiet or (pause > 0 and part.start in turns):
            joined.append(Advanced(replace(part, points=0), []))
        whole, parts = joined[-1]
        whole.end, whole.points = max(whole.end, part.end), whole.points + part.points
        if part.peak_score > whole.peak_score:
            whole.peak_time, whole.peak_score = part.peak_time, part.peak_score
            whole.explanation, whole.record = part.explanation, part.record
        parts += [part] if part.id else []
    for (whole, parts), following in zip_longest(joined, joined[1:]):
        parts.sort(key=lambda each: each.id or 0)
        # A late point opens no closed incident again, unless it is now the last flagged one.
        running = not any(part.end == whole.end and not part.open for part in parts)
        running &= not following or following.incident.start - whole.end > quiet
        whole.id, whole.open = parts[0].id if parts else None, running and now - whole.end <= quiet
    return joined


def known_until(times: list[int], quiet: int) -> int:
    """The last of these rising times that follows the first without a pause."""
    pauses = (early for early, late in pairwise(times) if late - early > quiet)
    return next(pauses, times[-1])


def silence(series: str, start: int, sensor: str | None = None) -> Incident:
    """Of a whole series, or of one sensor in it."""
    reason = {
        "column": sensor,
        "value": None,
        "share": 1.0,
        "summary": "null for far longer than usual",
    }
    why = {"reasons": [reason] if sensor else [], "resembles": "new"}
    return Incident(series, start, start, None, True, 0, start, 1.0, why, kind="silence")


def weekly_incidents(scores: Floats, weeks: float, thresholds: list[float]) -> list[float]:
    """How many each threshold opens in a history. They fall, and the answer never does."""
    scores = np.nan_to_num(scores).astype(np.float32)
    before = np.concatenate([np.zeros(QUIET_STEPS, np.float32), scores[:-1]])
    # A point opens an incident at any threshold between the highest score before it and its own.
    highest = np.maximum(
        *(trailing(before, 16, np.maximum)[each:][: len(scores)] for each in (0, QUIET_STEPS - 16))
    )
    opens = scores > highest
    lows, highs = (
        np.sort(each[opens]).searchsorted(np.float32(thresholds)) for each in (highest, scores)
    )
    return (np.maximum.accumulate(lows - highs) / weeks).tolist()
