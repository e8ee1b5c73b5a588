"""The training data: runs of points, numbered end to end, and what is known of each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Flags, Indices, Labels
from models.series.windows import Runs


class TooFewPoints(ValueError):
    """There is nothing to learn from. The message is for the user."""


@dataclass(frozen=True)
class History:
    """Per-point arrays, here and throughout the package, index the timelines of `runs`."""

    runs: Runs
    steps: Indices
    """Each series' usual time from one point to the next."""
    labels: Labels
    alerted: Flags
    """In an incident that nobody has reviewed. Such points never count as usual."""
    zone: str = "UTC"

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def _bounds(self) -> Indices:
        return np.append(self.runs.starts, len(self))

    @property
    def run_lengths(self) -> Indices:
        return np.diff(self._bounds)

    def run_of(self, points: Indices) -> Indices:
        return self.runs.starts.searchsorted(points, side="right") - 1

    def stretches(self, flags: Flags, bridge: int = 0) -> list[slice]:
        """The flagged stretches, joined over up to `bridge` other points but never across runs."""
        return self.joined(np.flatnonzero(flags), bridge)

    def joined(self, points: Indices, bridge: int) -> list[slice]:
        breaks = (np.diff(points) > bridge + 1) | (np.diff(self.run_of(points)) > 0)
        starts = np.append(points[:1], points[1:][breaks])
        stops = np.append(points[:-1][breaks], points[-1:]) + 1
        return list(map(slice, starts.tolist(), stops.tolist(), strict=True))

    def widened(self, stretch: slice, margin: int) -> slice:
        """With `margin` more points on either side, as far as its run goes."""
        run = int(self.run_of(stretch.start))
        start, stop = self._bounds[run : run + 2].tolist()
        return slice(max(start, stretch.start - margin), min(stop, stretch.stop + margin))


def thinned(points: Indices, most: int) -> Indices:
    """At most `most` of the points, in order: evenly spread, with jitter against aliasing."""
    if len(points) <= most:
        return points
    jitter = np.arange(most) * (5**0.5 - 1) / 2 % 1
    return points[np.unique(((np.arange(most) + jitter) * len(points) / most).astype(int))]


def thinned_in_strips(points: Indices, most: int, length: int) -> Indices:
    """Like `thinned`, but it keeps or drops `length` of the points at a time."""
    starts = thinned(np.arange(0, len(points), length), most // length)
    places = (starts[:, None] + np.arange(length)).ravel()
    return points[places[places < len(points)]]
