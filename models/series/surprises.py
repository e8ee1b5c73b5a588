"""The ways in which a column's latest errors can be surprising.

Arrays have time as their first axis. A window is built by doubling, never from a running sum, so a
point's surprises have the same bits wherever the array starts: a stream scores as a batch does.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from models.arrays import Flags, Floats


class Surprise(IntEnum):
    JUMP = 0
    """From the level of the points just before, against the recent and the usual jitter."""
    POINT = 1
    BRIEF = 2
    LASTING = 3
    """The error itself, and its means over 8 and over 32 points."""
    ROUGH = 4
    """How much further than usual the last 16 points moved."""
    FROZEN = 5
    """For how many points the signal has not moved at all."""


# The earlier points that a surprise reads.
CONTEXT = 64
WIDTHS = {Surprise.POINT: 1, Surprise.BRIEF: 8, Surprise.LASTING: 32}
ROUGH_WIDTH = 16
_RECENT_POINTS = 32
# The recent level is a median of three, of three, of three points.
_MEDIAN_LAGS = (1, 3, 9)
RECENT_LEVEL_POINTS = 27
# One point adds at most this many usual sizes to a measure of noise.
_MOST_NOISE = 4.0
_RECENT_SHARE = 0.3


def surprises(
    errors: Floats, signals: Floats, jitter: Floats, stride: Floats, doubts: Floats | None = None
) -> Floats:
    """[CONTEXT + points, ..., columns] -> [len(Surprise), points, ..., columns]; 0 is usual."""
    points, channels = len(errors) - CONTEXT, signals.shape[-1]
    found = np.zeros((len(Surprise), points, *errors.shape[1:]), np.float32)

    jumps = filled(jumps_of(errors[-(points + _RECENT_POINTS + RECENT_LEVEL_POINTS) :]) / jitter)
    squares = np.minimum(jumps[:-1] * jumps[:-1], _MOST_NOISE**2)
    recent = trailing(squares, _RECENT_POINTS, np.add) * (_RECENT_SHARE / _RECENT_POINTS)
    found[Surprise.JUMP] = jumps[-points:] / np.sqrt(recent + (1 - _RECENT_SHARE))

    last = slice(-(points + WIDTHS[Surprise.LASTING] - 1), None)
    sums = {1: beyond_doubt(filled(errors[last]), None if doubts is None else doubts[last])}
    for width in (1, 2, 4, 8, 16):
        sums[2 * width] = sums[width][width:] + sums[width][:-width]
    found[Surprise.POINT] = sums[1][-points:]
    # A mean is at most twice that of its last quarter, so that a fault has no echo once it ends.
    found[Surprise.BRIEF] = brief = _agreed(sums[8][-points:] / 8, sums[2][-points:])
    found[Surprise.LASTING] = _agreed(sums[32][-points:] / 32, 2 * brief)

    moves = np.abs(np.diff(errors[-(points + ROUGH_WIDTH) :], axis=0)) / stride
    moves = np.minimum(moves, _MOST_NOISE) - 1
    found[Surprise.ROUGH] = trailing(filled(moves), ROUGH_WIDTH, np.add) / ROUGH_WIDTH

    # The first signal of a counter is unknown, so the count stops short of it.
    still = signals[2:] == signals[1:-1]
    if still[-points:].any():
        places = np.arange(1, len(still) + 1, dtype=np.int32).reshape(-1, *[1] * (still.ndim - 1))
        lengths = places - np.maximum.accumulate(places * ~still, axis=0)
        found[Surprise.FROZEN, ..., :channels] = np.minimum(lengths[-points:], CONTEXT - 1)
    return found


def against_limits(found: Floats, limits: Floats) -> Floats:
    """Scale-free surprises: an alert is due at 1 and at -1. `limits` is `Baselines.limits`."""
    below, above = limits.transpose(1, 2, 0, 3)[:, :, None]
    return np.maximum(found, 0) / above + np.minimum(found, 0) / below


def jumps_of(errors: Floats) -> Floats:
    """From the recent level, for all but the first RECENT_LEVEL_POINTS."""
    level = errors[:-1]
    for lag in _MEDIAN_LAGS:
        first, second, third = level[: -2 * lag], level[lag:-lag], level[2 * lag :]
        lower, upper = np.fmin(first, second), np.fmax(first, second)
        upper = np.fmin(upper, third)
        level = np.fmax(lower, upper)
    return errors[RECENT_LEVEL_POINTS:] - level


def trailing[Array: (Floats, Flags)](
    signal: Array, width: int, join: Callable[[Array, Array], Array]
) -> Array:
    """`join` folded over each full window. `width` is a power of two."""
    lone, reach = len(signal) == width, 1
    while reach < width:
        # Only windows that don't overlap go into a lone point's.
        signal = join(signal[1::2], signal[::2]) if lone else join(signal[reach:], signal[:-reach])
        reach *= 2
    return signal


def filled(errors: Floats) -> Floats:
    """What is missing counts as usual."""
    return np.fmax(errors, 0) + np.fmin(errors, 0)


def beyond_doubt(errors: Floats, doubts: Floats | None) -> Floats:
    """Less what the uncertainty of a trend can account for."""
    return errors if doubts is None else errors - errors.clip(-doubts, doubts)


def _agreed(first: Floats, second: Floats) -> Floats:
    """The one nearer to 0, or 0 if their signs differ."""
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    upper = np.minimum(upper, 0)
    return np.maximum(lower, upper)
