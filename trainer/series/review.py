"""Picks the points that are most worth a person's look."""

import numpy as np

from models.arrays import UNLABELED, Floats, Indices
from models.series.state import THRESHOLD
from trainer.series.history import History
from trainer.series.incidents import Incidents

_MOST = 200
_APART = 32


def points_to_review(history: History, incidents: Incidents, scores: Floats) -> Indices:
    """The peaks of separate stretches, highest first, away from the incidents already known."""
    known = incidents.ids >= 0
    remaining = np.where(history.scored & (history.labels == UNLABELED) & ~known, scores, -np.inf)
    alerts = history.stretches((scores >= THRESHOLD) & ~known, bridge=_APART)
    starts = [alert.start for alert in alerts]
    peaks: list[int] = []
    while len(peaks) < _MOST and remaining[peak := int(remaining.argmax())] > -np.inf:
        peaks.append(peak)
        stretch = slice(peak, peak + 1)
        latest = np.searchsorted(starts, peak, side="right") - 1
        if latest >= 0 and peak < alerts[latest].stop:
            stretch = alerts[latest]
        remaining[history.widened(stretch, _APART)] = -np.inf
    return np.array(peaks, dtype=np.int64)
