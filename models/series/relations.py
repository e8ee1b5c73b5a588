"""What a channel should read, given the others: a weighted sum of simple terms."""

from functools import lru_cache

import numpy as np

from models.arrays import Flags, Floats, Indices

# Where a relation may bend, in deviations from a channel's centre.
_BENDS = (-1.0, 0.0, 1.0)
# Products of pairs grow with the square of the channels, so they are for this many at most.
_MOST_MULTIPLIED = 8


def terms(channels: Floats, *, curved: bool) -> Floats:
    """[..., channels], standardised -> [..., terms]. The channels themselves come first."""
    if not curved:
        return channels
    first, second = _pairs(channels.shape[-1])
    bent = [np.maximum(channels - bend, 0) for bend in _BENDS]
    return np.concatenate([channels, *bent, channels[..., first] * channels[..., second]], axis=-1)


@lru_cache
def sources(channels: int, *, curved: bool) -> Flags:
    """[terms, channels]: which channels each term reads."""
    alone = np.eye(channels, dtype=bool)
    if not curved:
        return alone
    first, second = _pairs(channels)
    return np.concatenate([*[alone] * (1 + len(_BENDS)), alone[first] | alone[second]])


@lru_cache
def _pairs(channels: int) -> tuple[Indices, Indices]:
    first, second = np.triu_indices(channels if channels <= _MOST_MULTIPLIED else 0)
    return first, second
