"""The training data: runs of points, numbered end to end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Flags, Floats, Indices, Labels
from models.series.statistics import pieces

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
    """One stretch of one series, in time order, with no long gap."""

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
        self.run_of = np.repeat(np.arange(len(runs)), lengths)
        self.position = np.arange(sum(lengths)) - self._bounds[self.run_of]
        self.scored = self.position >= WARMUP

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
    def series(self) -> dict[str, Indices]:
        """The points of each series."""
        parts = defaultdict(list)
        for run, start in zip(self.runs, self._bounds[:-1], strict=True):
            parts[run.series].append(np.arange(start, start + len(run.values)))
        return {name: np.concatenate(points) for name, points in parts.items()}

    def run_at(self, point: int) -> Run:
        return self.runs[int(self.run_of[point])]

    def values(self, points: Indices) -> Floats:
        """[points, channels], for points in rising order."""
        parts = [run.values[positions] for run, _, positions in self._by_run(points)]
        return np.concatenate(parts, dtype=np.float64).clip(-_LARGEST, _LARGEST)

    def windows(self, points: Indices) -> Iterator[tuple[str, Indices, Floats, Indices]]:
        """Covers `points`, which rise, with windows from `pieces`.

        Yields the series, the points covered, the window, and their rows in its description.
        """
        for run, start, positions in self._by_run(points):
            for piece, window in pieces(run.values[: positions[-1] + 1], positions[0]):
                inside = positions[slice(*np.searchsorted(positions, [piece.start, piece.stop]))]
                if len(inside):
                    yield run.series, start + inside, window, inside - piece.start

    def stretches(self, flags: Flags, bridge: int = 0) -> list[slice]:
        """The flagged stretches, joined over up to `bridge` other points but never across runs."""
        points = np.flatnonzero(flags)
        breaks = (np.diff(points) > bridge + 1) | (np.diff(self.run_of[points]) > 0)
        groups = np.split(points, np.flatnonzero(breaks) + 1) if len(points) else []
        return [slice(int(group[0]), int(group[-1]) + 1) for group in groups]

    def widened(self, stretch: slice, margin: int) -> slice:
        """With `margin` more points on either side, as far as its run goes."""
        run = self.run_of[stretch.start]
        start, stop = self._bounds[run : run + 2]
        return slice(max(start, stretch.start - margin), min(stop, stretch.stop + margin))

    def _by_run(self, points: Indices) -> Iterator[tuple[Run, int, Indices]]:
        for group in np.split(points, np.flatnonzero(np.diff(self.run_of[points])) + 1):
            if len(group):
                run = self.run_of[group[0]]
                yield self.runs[run], self._bounds[run], self.position[group]


def if_enough(preferred: Flags, fallback: Flags) -> Flags:
    return preferred if preferred.sum() >= FEWEST_POINTS else fallback


def thinned(points: Indices, most: int) -> Indices:
    """At most `most` of the points, in order: evenly spread, with jitter against aliasing."""
    if len(points) <= most:
        return points
    jitter = np.arange(most) * (5**0.5 - 1) / 2 % 1
    return points[np.unique(((np.arange(most) + jitter) * len(points) / most).astype(int))]
