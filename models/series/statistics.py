"""Trailing statistics at several scales.

A window is built by doubling, never from a running sum, so a point's statistics have the same
bits wherever the array starts: a stream scores exactly as a batch does.
"""

from collections.abc import Callable, Iterator
from itertools import chain, product

import numpy as np

from models.arrays import Floats

WIDTHS = (1, 8, 64, 256)
_EXTREME_WIDTHS = (8, 64)
# The earlier points that the widest window of steps reads.
CONTEXT = WIDTHS[-1]
# The most that one point adds to a mean, so that a spike does not echo through the long windows.
CLIP = 1.0

# The mean level, the mean size of a step, and the extreme levels, over so many points.
STATISTICS = (
    *product(("level", "step"), WIDTHS),
    *product(("highest", "lowest"), _EXTREME_WIDTHS),
)

# The statistics that novelty watches.
_WATCHED_WIDTHS = WIDTHS[:3]
WATCHED = tuple(product(("level", "step"), _WATCHED_WIDTHS))
WATCHED_CONTEXT = _WATCHED_WIDTHS[-1]

# A piece of a run is described in one go if it has at most this many values.
_PIECE_VALUES = 16_384
_SHORTEST_PIECE = 512


def trailing_statistics(levels: Floats, steps: Floats) -> Floats:
    """[CONTEXT - 1 + points, channels], twice -> [points, len(STATISTICS), channels]."""
    points = len(levels) - CONTEXT + 1
    statistics = [
        *_means(levels, points),
        *_means(steps, points),
        *_windows(levels, np.maximum, _EXTREME_WIDTHS, points),
        *_windows(levels, np.minimum, _EXTREME_WIDTHS, points),
    ]
    return np.stack(statistics, axis=1)


def watched_statistics(levels: Floats, steps: Floats) -> Floats:
    """The same for `WATCHED` alone, which reads only WATCHED_CONTEXT - 1 earlier points."""
    points = len(levels) - WATCHED_CONTEXT + 1
    means = (_means(signal, points, _WATCHED_WIDTHS) for signal in (levels, steps))
    return np.stack(list(chain(*means)), axis=1)


def piece_length(channels: int) -> int:
    return max(_SHORTEST_PIECE, _PIECE_VALUES // channels)


def pieces(values: Floats, first: int) -> Iterator[tuple[slice, Floats]]:
    """Cuts points `first`.. of a run into pieces of bounded size.

    Yields the points of each, and their values after `CONTEXT` earlier ones. Whatever came
    before the run counts as missing.
    """
    length = piece_length(values.shape[1])
    for start in range(first, len(values), length):
        stop = min(start + length, len(values))
        window = values[max(0, start - CONTEXT) : stop]
        if start < CONTEXT:
            window = np.concatenate([np.full((CONTEXT - start, values.shape[1]), np.nan), window])
        yield slice(start, stop), window


def _means(signal: Floats, points: int, widths: tuple[int, ...] = WIDTHS) -> Iterator[Floats]:
    yield signal[-points:]
    yield from _windows(signal.clip(-CLIP, CLIP), _midpoint, widths[1:], points)


def _windows(
    signal: Floats, join: Callable[[Floats, Floats], Floats], widths: tuple[int, ...], points: int
) -> Iterator[Floats]:
    """For each width, `join` folded over the windows that end at the last `points` points."""
    signal = signal[-(points + widths[-1] - 1) :]
    width = 1
    for wanted in widths:
        while width < wanted:
            if points == 1:  # Only windows that don't overlap go into a lone point's.
                signal = join(signal[1::2], signal[::2])
            else:
                signal = join(signal[width:], signal[:-width])
            width *= 2
        yield signal[-points:]


def _midpoint(later: Floats, earlier: Floats) -> Floats:
    return (later + earlier) * 0.5
