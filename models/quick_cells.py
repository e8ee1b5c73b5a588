"""Plain JSON cells as values, without a call into polars for each request."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import polars as pl

from models.arrays import Floats, Indices
from models.batch import Batch
from models.cells.text import read_categories, read_keys
from models.cells.times import EARLIEST, LATEST, from_epoch, to_micros
from models.features import UNSEEN, Encoding, hour_of_week
from models.limits import MAX_KEY_LENGTH
from models.reading.instants import EPOCH_NUMBERS
from models.schema import Column

NUMERIC = ("number", "boolean")
_REMEMBERED_WORDS = 20_000


class NeedsReading(Exception):
    """The body is for the general reader."""


def values_of(batch: Batch, encoding: Encoding, codes: dict[Any, float], cells: tuple) -> Any:
    if encoding.column.type in NUMERIC:
        return cells
    if encoding.column.type == "time":
        return hour_of_week(micros_of(encoding.column, cells))
    # True equals 1 as a key, yet is another category.
    keys = [str(cell) if type(cell) is bool else cell for cell in cells]
    if not (new := [key for key in set(keys) if key not in codes]):
        return [codes[key] for key in keys]
    words = read_categories(
        pl.Series([None if key is None else str(key) for key in new], dtype=pl.String)
    )
    found = dict(zip(new, encoding.values(words).tolist(), strict=True))
    if unseen := [word for word, key in zip(words, new, strict=True) if found[key] == UNSEEN]:
        batch.new_categories[encoding.column.name] = unseen
    if len(codes) < _REMEMBERED_WORDS:
        codes.update({key: code for key, code in found.items() if code != UNSEEN})
    return [found[key] if key in found else codes[key] for key in keys]


def micros_of(column: Column, cells: Sequence[Any]) -> Any:
    micros: Floats | Indices
    if column.notation.date_format == EPOCH_NUMBERS:
        micros = from_epoch(np.array(msgspec.convert(cells, list[float])))
    else:
        times = msgspec.convert(cells, list[datetime])
        if column.notation.timezone and not all(time.tzinfo for time in times):
            raise NeedsReading
        micros = np.array([to_micros(time) for time in times])
    if micros.min() < EARLIEST or micros.max() > LATEST:
        raise NeedsReading
    return micros.astype(np.int64)


def key_of(cell: str | int) -> Any:
    text = str(cell)
    plain = text.isascii() and text.replace("-", "").replace("_", "").isalnum()
    if len(text) > MAX_KEY_LENGTH or not (key := text if plain else _read_key(text)):
        raise NeedsReading
    return key


@lru_cache(maxsize=4_096)
def _read_key(text: str) -> str | None:
    return read_keys(pl.Series([text]))[0]
