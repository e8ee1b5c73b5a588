"""From labeled points to events. An event is one labeled fault, from its start to its end.

Someone who marks a few points of a fault does not mean that the points between them are fine.
Taken as usual, those would teach the detector that the fault is normal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import ANOMALY, NORMAL, Flags, Indices
from trainer.series.history import History, Run, thinned

# In multiples of the mean distance between labels.
# Between labels that fall at random, one gap in 3,000 is longer than 8.
_JOINED_GAP = 8
_LIKELY_MARGIN = 0.5
_UNSURE_MARGIN = 1.5
# In points.
_LONGEST_GAP = 160
_WIDEST_SPACING = 64
_NEIGHBOURS = 8


@dataclass(frozen=True)
class Events:
    ids: Indices
    """The event that each point lies in or just beside, or -1."""
    anomalous: Flags
    """The labeled anomalies, and the points that very likely share their event."""
    outside: Flags
    """The points with a score that are clear of all events."""

    @cached_property
    def sizes(self) -> Indices:
        """How many points each event has in `ids`."""
        return np.bincount(self.ids[self.ids >= 0])


def find_events(history: History, join_labels: bool = True) -> Events:
    """Without `join_labels`, labels are still grouped, but no other point is taken in."""
    labeled, labeled_normal = history.labels == ANOMALY, history.labels == NORMAL
    spacing = _spacing(history, labeled)
    stretches = history.stretches(labeled, int(min(_JOINED_GAP * spacing, _LONGEST_GAP)))
    ids, likely = np.full(len(history), -1, np.int32), labeled.copy()
    for number, stretch in enumerate(stretches):
        ids[history.widened(stretch, int(_UNSURE_MARGIN * (spacing - 1)))] = number
        likely[history.widened(stretch, int(_LIKELY_MARGIN * (spacing - 1)))] = True
    # A margin may have reached into the event before it.
    for number, stretch in enumerate(stretches):
        ids[stretch] = number
    anomalous = likely & ~labeled_normal if join_labels else labeled
    ids[labeled_normal if join_labels else ~labeled] = -1
    return Events(ids, anomalous & history.scored, (ids < 0) & history.scored)


def event_ids(runs: Sequence[Run]) -> Indices:
    """For each labeled anomaly the number of its event, and -1 for every other point."""
    return find_events(History(runs), join_labels=False).ids


def _spacing(history: History, labeled: Flags) -> float:
    """The mean distance between labels that sample longer events; 1 if labels are exact."""
    points = np.flatnonzero(labeled)
    gaps = np.diff(points)[np.diff(history.run_of[points]) == 0]
    if not len(gaps):
        return 1.0
    typical = np.quantile(gaps, 0.5, method="lower")
    spacing = float(gaps[gaps <= max(_JOINED_GAP * typical, _WIDEST_SPACING)].mean())
    are_ranges = np.mean(gaps == 1) >= 0.5 and np.count_nonzero(gaps == 1) > 1
    are_clustered = spacing <= min(_WIDEST_SPACING, 0.6 * len(history) / len(points))
    if are_ranges or not are_clustered:
        return 1.0
    spikes = [_is_spike(history, labeled, point) for point in thinned(points, 100)]
    return 1.0 if np.mean(spikes) > 0.75 else spacing


def _is_spike(history: History, labeled: Flags, point: int) -> bool:
    """Whether some channel sets the point well apart from its unlabeled neighbours."""
    around = history.widened(slice(point, point + 1), _NEIGHBOURS)
    values = np.ma.masked_invalid(history.values(np.arange(around.start, around.stop)))
    distance = np.abs(values - np.ma.median(values, axis=0)).filled(0)
    others = distance[~labeled[around]].max(axis=0, initial=0)
    return bool((distance[point - around.start] > 1.5 * others).any())
