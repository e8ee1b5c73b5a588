"""From labeled points to events. An event is one labeled fault, from its start to its end.

Someone who marks a few points of a fault does not mean that the points between them are fine.
Taken as usual, those would teach the detector that the fault is normal.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import ANOMALY, NORMAL, Flags, Indices
from models.series import robust
from models.series.incidents import QUIET_STEPS
from trainer.series.history import History, thinned

# In multiples of the mean distance between labels.
# Between labels that fall at random, one gap in 3,000 is longer than 8.
_JOINED_GAP = 8
_LIKELY_MARGIN = 0.5
_UNSURE_MARGIN = 1.5
# In points.
_LONGEST_GAP = 160
_WIDEST_SPACING = 64
_NEIGHBOURS = 8
_LONG_EVENT = 64


@dataclass(frozen=True)
class Events:
    ids: Indices
    """The event that each point lies in or may belong to, or -1."""
    anomalous: Flags
    """The labeled anomalies, and the points that very likely share their event."""

    @cached_property
    def count(self) -> int:
        return int(self.ids.max(initial=-1)) + 1

    @cached_property
    def is_long(self) -> Flags:
        """For each event: whether it is a state, and not a moment."""
        return np.bincount(self.ids[self.anomalous], minlength=self.count) > _LONG_EVENT


def find_events(history: History, join_labels: bool = True) -> Events:
    """Each series' labels are read by themselves. Ranges and spikes are taken as given."""
    labeled, labeled_normal = history.labels == ANOMALY, history.labels == NORMAL
    ids, anomalous = np.full(len(history), -1, np.int32), labeled.copy()
    points, timelines = np.flatnonzero(labeled), history.runs.timelines
    owners, firsts = np.unique(timelines.owners(points), return_index=True)
    number = 0
    for own, length in zip(np.split(points, firsts[1:]), timelines.lengths[owners], strict=False):
        exact, scattered = _exact_and_scattered(history, own)
        spacing = _spacing(history, scattered, length) if join_labels else 1
        if spacing == 1:
            exact = own
        else:
            for stretch in history.joined(scattered, int(min(_JOINED_GAP * spacing, _LONGEST_GAP))):
                unsure, likely = (
                    int(each * (spacing - 1)) for each in (_UNSURE_MARGIN, _LIKELY_MARGIN)
                )
                around = ids[history.widened(stretch, unsure)]
                around[around < 0] = ids[stretch] = number
                anomalous[history.widened(stretch, likely)] = True
                number += 1
        # Ranges that one incident would span are one event, without the points between them.
        for stretch in history.joined(exact[ids[exact] < 0], QUIET_STEPS):
            ids[stretch][labeled[stretch]] = number
            number += 1
    ids[labeled_normal] = -1
    return Events(ids, anomalous & ~labeled_normal)


def _exact_and_scattered(history: History, points: Indices) -> tuple[Indices, Indices]:
    """So many labels in a row are a range, whatever the series' other labels are."""
    lengths = np.array([each.stop - each.start for each in history.joined(points, 0)])
    in_a_range = (lengths >= _NEIGHBOURS).repeat(lengths)
    return points[in_a_range], points[~in_a_range]


def _spacing(history: History, points: Indices, among: int) -> float:
    """The mean distance between labels that sample longer events; 1 if labels are exact."""
    gaps = np.diff(points)[np.diff(history.run_of(points)) == 0]
    if not len(gaps):
        return 1.0
    typical = np.quantile(gaps, 0.5, method="lower")
    spacing = float(gaps[gaps <= max(_JOINED_GAP * typical, _WIDEST_SPACING)].mean())
    are_ranges = np.mean(gaps == 1) >= 0.5 and np.count_nonzero(gaps == 1) > 1
    are_clustered = spacing <= min(_WIDEST_SPACING, 0.6 * among / len(points))
    if are_ranges or not are_clustered:
        return 1.0
    spikes = [_is_spike(history, point) for point in thinned(points, 100).tolist()]
    return 1.0 if np.mean(spikes) > 0.75 else spacing


def _is_spike(history: History, point: int) -> bool:
    """Whether some channel sets the point well apart from its unlabeled neighbours."""
    around = history.widened(slice(point, point + 1), _NEIGHBOURS)
    values = history.runs.values[around] / 4  # No difference can overflow then.
    distance = np.nan_to_num(np.abs(values - robust.median(values)))
    others = distance[history.labels[around] != ANOMALY].max(axis=0, initial=0)
    return bool((distance[point - around.start] > 1.5 * others).any())
