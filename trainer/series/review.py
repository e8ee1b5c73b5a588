"""Picks the points of a history that are most worth a look."""

import numpy as np

from models.arrays import UNLABELED, Floats, Indices
from models.series.state import THRESHOLD
from trainer.series.events import Events
from trainer.series.history import History

_MOST_TO_REVIEW = 200
_REVIEWED_APART = 32
_BLOCK = 4_096


def points_to_review(history: History, events: Events, scores: Floats) -> Indices:
    """The peaks of separate stretches, highest first, away from the events already known."""
    known = events.ids >= 0
    remaining = np.where(
        ~np.isnan(scores) & (history.labels == UNLABELED) & ~known, scores, -np.inf
    )
    # Keeping each block's highest score saves a pass over the whole history for every peak.
    remaining = np.pad(remaining, (0, -len(remaining) % _BLOCK), constant_values=-np.inf)
    blocks = remaining.reshape(-1, _BLOCK)
    highest = blocks.max(axis=1)
    alerts = history.stretches((scores >= THRESHOLD) & ~known, bridge=_REVIEWED_APART)
    starts = [alert.start for alert in alerts]
    peaks: list[int] = []
    while len(peaks) < _MOST_TO_REVIEW and highest.max() > -np.inf:
        block = int(highest.argmax())
        peak = block * _BLOCK + int(blocks[block].argmax())
        peaks.append(peak)
        stretch = slice(peak, peak + 1)
        latest = np.searchsorted(starts, peak, side="right") - 1
        if latest >= 0 and peak < alerts[latest].stop:
            stretch = alerts[latest]
        taken = history.widened(stretch, _REVIEWED_APART)
        remaining[taken] = -np.inf
        changed = slice(taken.start // _BLOCK, taken.stop // _BLOCK + 1)
        highest[changed] = blocks[changed].max(axis=1)
    return np.array(peaks, dtype=np.int64)
