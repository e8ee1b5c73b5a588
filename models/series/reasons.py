"""Puts findings into words: "410, expected 980 to 1,050 at this time"."""

import math

import numpy as np

from models.arrays import Floats
from models.checkpoint.reasons import Explainer, Explanation, Reason
from models.series.findings import Findings
from models.series.surprises import Surprise
from models.table.features import Features
from models.table.schema import NUMERIC

_MANNERS = {Surprise.ROUGH: "moving far more than usual", Surprise.FROZEN: "frozen at that value"}


def explanations(
    features: Features, explainer: Explainer, values: Floats, found: Findings
) -> list[Explanation]:
    """`values` has a row for each point of `found`."""
    names = [each.column.name for each in features.encodings]
    channels = {
        names[source]: channel
        for channel, source in enumerate(features.sources.tolist())
        if features.encodings[source].column.type in NUMERIC
    }
    explained = []
    for point, row in enumerate(values):
        _, low, high = found.bands[point].T
        reasons = explainer.reasons(row, explainer.strongest(found.size[point] ** 2), (low, high))
        for reason in reasons:
            if (channel := channels.get(reason.column)) is not None:
                given = [
                    names[features.sources[each]]
                    for each in found.given[point, channel]
                    if each >= 0
                ]
                _describe(reason, found, (point, channel), list(dict.fromkeys(given)))
        explained.append(Explanation(reasons, "labeled_anomaly" if found.alike[point] else "new"))
    return explained


def _describe(reason: Reason, found: Findings, place: tuple[int, int], given: list[str]) -> None:
    if not np.isfinite(found.bands[place]).all():
        reason.usual_range = None
        return
    expected, low, high = found.bands[place].tolist()
    reason.expected, reason.low, reason.high, reason.given = expected, low, high, given or None
    # Two digits of the band's width are enough to tell its ends apart.
    width = high - low or abs(high) or 1
    decimals = min(max(0, 1 - math.floor(math.log10(width))), 12)
    value, lowest, highest = (_written(each, decimals) for each in (reason.value, low, high))
    surprise = Surprise(found.surprise[place])
    if surprise in _MANNERS:
        reason.summary = f"{value}, {_MANNERS[surprise]}"
        return
    band = lowest if lowest == highest else f"{lowest} to {highest}"
    if given:
        basis = f" given {' and '.join(given)}"
    elif surprise is Surprise.JUMP:
        basis = " after the points before it"
    else:
        basis = " at this time" * bool(found.follows_the_clock[place])
    within = reason.value is not None and low <= reason.value <= high
    leaning = ", but off to one side for some time" * bool(within and found.size[place] >= 1)
    reason.summary = f"{value}, expected {band}{basis}{leaning}"


def _written(number: float | None, decimals: int) -> str:
    if number is None:
        return "missing"
    return f"{number:z,.{decimals}f}" if abs(number) < 1e15 else f"{number:.4g}"
