"""The training data: runs of points, numbered end to end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Flags, Floats, Indices, Labels
from models.series.statistics import CONTEXT, pieces

# The earlier points that a score needs: enough to fill the shortest mean.
WARMUP = 7
# A baseline needs this many usual points.
FEWEST_POINTS = 48
# Training clips values to this size, so that their differences cannot overflow.
_LARGEST = 1e150


class TooFewPoints(ValueError):
    """There is nothing to learn from. The message is for the user."""


@dataclass(frozen=True)
class Run:
    """Consecutive points of one series, with no long gap."""

    series: str
    values: Floats
    """[points, channels] in raw units, NaN where missing."""
    labels: Labels
    alerted: Flags | None = None
    """Points that an earlier version flagged. Unless labeled normal, they never count as usual."""


class History:
    """Per-point arrays, here and throughout the package, index all runs joined in order."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        lengths = [len(run.values) for run in runs]
        self._bounds = np.cumsum([0, *lengths])
        self.run_of = np.repeat(np.arange(len(runs), dtype=np.int32), lengths)
        self.scored = np.ones(len(self), bool)
        for start in self._bounds[:-1]:
            self.scored[start : start + WARMUP] = False

    def __len__(self) -> int:
        return len(self.run_of)

    @property
    def channels(self) -> int:
        return self.runs[0].values.shape[1]

    @cached_property
    def labels(self) -> Labels:
        return np.concatenate([np.zeros(0, np.int8), *(run.labels for run in self.runs)])

    @cached_property
    def alerted(self) -> Flags:
        return np.concatenate(
            [np.zeros(len(r.values), bool) if r.alerted is None else r.alerted for r in self.runs]
        )

    @cached_property
    def moving_channels(self) -> list[int]:
        filled = [run.values for run in self.runs if len(run.values)]
        highest = np.fmax.reduce([np.fmax.reduce(values) for values in filled])
        lowest = np.fmin.reduce([np.fmin.reduce(values) for values in filled])
        return np.flatnonzero(highest > lowest).tolist()

    @cached_property
    def series(self) -> dict[str, list[int]]:
        """The runs of each series, by number."""
        numbers = defaultdict(list)
        for number, run in enumerate(self.runs):
            numbers[run.series].append(number)
        return dict(numbers)

    def points_of(self, series: str, among: Flags) -> Indices:
        bounds = (self._bounds[number : number + 2] for number in self.series[series])
        return np.concatenate([start + np.flatnonzero(among[start:stop]) for start, stop in bounds])

    def locate(self, point: int) -> tuple[Run, int]:
        """The point's run, and its position there."""
        number = int(self.run_of[point])
        return self.runs[number], int(point - self._bounds[number])

    def values(self, points: Indices) -> Floats:
        """[points, channels], for points in rising order."""
        parts = [run.values.take(positions, axis=0) for run, _, positions in self._by_run(points)]
        return np.concatenate(parts, dtype=np.float64).clip(-_LARGEST, _LARGEST)

    def windows(self, points: Indices) -> Iterator[tuple[str, Indices, Floats, Indices]]:
        """Covers `points`, which rise, with windows from `pieces`.

        Yields the series, the points covered, the window, and their rows in its description.
        """
        for run, start, positions in self._by_run(points):
            for piece, window in pieces(run.values[: positions[-1] + 1], positions[0]):
                inside = positions[slice(*np.searchsorted(positions, [piece.start, piece.stop]))]
                if len(inside):
                    first, last = inside[0] - piece.start, inside[-1] - piece.start
                    needed = window[first : CONTEXT + last + 1]
                    yield run.series, start + inside, needed, inside - inside[0]

    def stretches(self, flags: Flags, bridge: int = 0) -> list[slice]:
        """The flagged stretches, joined over up to `bridge` other points but never across runs."""
        points = np.flatnonzero(flags)
        breaks = (np.diff(points) > bridge + 1) | (np.diff(self.run_of[points]) > 0)
        starts = np.append(points[:1], points[1:][breaks])
        stops = np.append(points[:-1][breaks], points[-1:]) + 1
        return list(map(slice, starts.tolist(), stops.tolist(), strict=True))

    def widened(self, stretch: slice, margin: int) -> slice:
        """With `margin` more points on either side, as far as its run goes."""
        run = self.run_of[stretch.start]
        start, stop = self._bounds[run : run + 2]
        return slice(max(start, stretch.start - margin), min(stop, stretch.stop + margin))

    def _by_run(self, points: Indices) -> Iterator[tuple[Run, int, Indices]]:
        """Each run that holds some of `points`, its first point, and their positions in it."""
        done = 0
        while done < len(points):
            number = int(self.run_of[points[done]])
            start, stop = self._bounds[number : number + 2]
            until = int(points.searchsorted(stop))
            yield self.runs[number], start, points[done:until] - start
            done = until


def if_enough(preferred: Flags, fallback: Flags) -> Flags:
    return preferred if preferred.sum() >= FEWEST_POINTS else fallback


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
