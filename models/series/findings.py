"""What was found at each point, channel by channel and in the channels' own units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Flags, Floats, Indices
from models.series.expectation import Baselines, Expectation, Expected, values_of
from models.series.surprises import RECENT_LEVEL_POINTS, WIDTHS, Surprise, jumps_of
from models.series.windows import Window

# 99% of Gaussian noise lies within this many deviations.
_BAND = 2.58
_MOST_GIVEN = 3


@dataclass(frozen=True)
class Findings:
    """Arrays are [points, channels] unless noted."""

    size: Floats
    """Of the channel's greatest surprise. An alert is due at 1."""
    surprise: Indices
    bands: Floats
    """[points, channels, 3]: the expected value, and the lowest and highest usual one."""
    follows_the_clock: Flags
    given: Indices
    """[points, channels, _MOST_GIVEN]: the channels that its expectation rests on, or -1."""
    alike: Flags
    """[points]: whether what was learned from labels recognises the point."""

    @classmethod
    def empty(cls, points: int, channels: int) -> Self:
        shape = points, channels
        return cls(
            size=np.zeros(shape),
            surprise=np.full(shape, Surprise.POINT),
            bands=np.full((*shape, 3), np.nan),
            follows_the_clock=np.zeros(shape, bool),
            given=np.full((*shape, _MOST_GIVEN), -1),
            alike=np.zeros(points, bool),
        )

    def add(
        self,
        window: Window,
        expectation: Expectation,
        own: Baselines,
        expected: Expected,
        surprises: Floats,
    ) -> None:
        """For the filled points of one window."""
        filled, places, related = window.filled, window.places, expectation.related
        channels, pieces = window.values.shape[2], filled.nonzero()[1]
        sizes = np.abs(surprises[:, -len(filled) :][:, filled])
        size = sizes.max(axis=0)
        # A level that is off is the plainest reason, so it is given wherever it is one.
        off_level = sizes[list(WIDTHS)].max(axis=0) >= np.minimum(size, 1)
        surprise = np.where(off_level, Surprise.POINT, sizes.argmax(axis=0))

        # A channel that is off by itself breaks the relations that read it, and is their cause.
        given = own.given[pieces]
        size[:, channels:] *= ~((given > 1) & (size[:, :channels, None] >= 1)).any(axis=1)
        columns = np.tile(np.arange(channels), (len(size), 1))
        by_relation = size[:, channels:] > size[:, related]
        columns[:, related] = np.where(by_relation, channels + np.arange(len(related)), related)

        def chosen(of_columns: Floats) -> Floats:
            return np.take_along_axis(of_columns, columns, axis=1)

        self.size[places], self.surprise[places] = chosen(size), chosen(surprise)
        follows = (own.cycles["start"] > 0).any(axis=1) | (own.slope != 0)
        self.follows_the_clock[places] = follows[pieces]
        for part, signals in enumerate(_bands(own, expected, filled, surprise == Surprise.JUMP)):
            whole = np.zeros(window.values.shape)
            whole[-len(filled) :][filled] = chosen(signals)
            values = values_of(own, window.times, window.values, whole)
            self.bands[places, :, part] = values[-len(filled) :][filled]
        leading = np.argsort(-given, axis=1)[:, :_MOST_GIVEN]
        weights = np.take_along_axis(given, leading, axis=1)
        leading[(weights < weights[:, :1] / 3) | ~by_relation[:, None]] = -1
        self.given[np.ix_(places, related, range(leading.shape[1]))] = leading.swapaxes(1, 2)


def _bands(own: Baselines, expected: Expected, filled: Flags, by_jump: Flags) -> list[Floats]:
    """[filled points, columns] of signals: the expected one, the lowest and the highest."""

    def at(array: Floats) -> Floats:
        return np.broadcast_to(array, expected.errors.shape)[-len(filled) :][filled]

    jumps = jumps_of(expected.errors[-(len(filled) + RECENT_LEVEL_POINTS) :])[filled]
    recent, jitter = np.nan_to_num(at(expected.errors) - jumps), _BAND * at(own.jitter)
    doubt = 0 if expected.doubts is None else at(expected.doubts)
    level = np.zeros_like(recent), at(own.band[:, 0]) - doubt, at(own.band[:, 1]) + doubt
    spreads = np.nan_to_num(at(expected.spreads), posinf=np.nan)
    return [
        at(expected.centres) + spreads * np.where(by_jump, after_a_jump, usually)
        for after_a_jump, usually in zip(
            (recent, recent - jitter, recent + jitter), level, strict=True
        )
    ]
