"""The short way from JSON to a batch, for requests whose cells need no interpreting.

It takes JSON numbers, RFC 3339 times, and text whose reading it remembers from `models.cells`.
Any other body is left to the general reader, errors included.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import astuple

from models.arrays import Floats, Indices
from models.errors import BadInput
from models.history.layout import Layout
from models.limits import MAX_COLUMNS, MAX_KEY_LENGTH
from models.table.batch import Batch, Points
from models.table.cells import Chunk, Table, column_of, match_names
from models.table.features import UNSEEN, Encoding, Features, hour_of_week
from models.table.json_records import body_decoder, split_body
from models.table.notation import EPOCH_NUMBERS
from models.table.reader import SOLE_SERIES
from models.table.schema import NUMERIC, Column
from models.table.text import clean_name, read_categories, read_keys
from models.table.times import EARLIEST, LATEST, from_epoch, to_micros


class _NeedsReading(Exception):
    """The body is for the general reader."""


# ValueError covers msgspec's errors, bad UTF-8, and keys that cannot name a field.
_NOT_PLAIN = (ValueError, RecursionError, BadInput, _NeedsReading)

_REMEMBERED_WORDS = 20_000
_NO_VALUES = np.empty(0)
# Keys that `read_keys` leaves as they are: printable ASCII with no padding, and not 7.0 or 1.5e0.
_PLAIN_KEY = re.compile(r"(?!-?\d+\.(0|\d+e0)$)[!-~]([ -~]*[!-~])?")


_split_plain = body_decoder(msgspec.Raw)


class QuickJson:
    """Keeps a typed decoder for each set of keys that clients send."""

    def __init__(self, columns: list[Column], features: Features) -> None:
        codes: list[dict[Any, float]] = [{} for _ in features.encodings]
        self._decoder_of = lru_cache(8)(partial(_Decoder, columns, features.encodings, codes))
        self._last: _Decoder | None = None

    def read(self, body: bytes) -> Batch | None:
        last = self._last
        try:
            if last:
                return last.read(body)
        except _NOT_PLAIN:
            pass
        try:
            first = split_body(body)[:1] or [msgspec.Raw(b"{}")]
            decoder = self._decoder_of(frozenset(msgspec.json.decode(first[0], type=dict)))
            self._last = decoder
            return None if decoder is last else decoder.read(body)
        except _NOT_PLAIN:
            return None


class _Decoder:
    """Decodes records that have exactly these keys."""

    def __init__(
        self,
        columns: list[Column],
        encodings: list[Encoding],
        codes: list[dict[Any, float]],
        keys: frozenset[str],
    ) -> None:
        names = match_names([column.name for column in columns], sorted(keys))
        absent = [c for c in columns if c.name not in names and c.role != "id"]
        if len(keys) > MAX_COLUMNS or not keys or not all(column.optional for column in absent):
            raise _NeedsReading
        self._renamed = {sent: name for name, sent in names.items() if sent != name}
        self._encodings, self._codes = encodings, codes
        self._keys = [c for c in columns if c.role != "feature" and c.name in names]
        self._all_numbers = all(each.column.type in NUMERIC for each in encodings)
        used = [*(encoding.column for encoding in encodings), *self._keys]
        fields = [(names.get(c.name, c.name), *_field(c, c.name in names)) for c in used]
        fields += [(key, str | int | float | bool | None) for key in keys - set(names.values())]
        kept_as = (
            self._renamed.get(field[0], field[0]) if field[0] in keys else "" for field in fields
        )
        self._stored = {clean_name(name): position for position, name in enumerate(kept_as) if name}
        self._layout = Layout(sorted(self._stored))
        self._only_features = len(fields) == len(encodings)
        declared: list[Any] = [(f"c{index}", *field[1:]) for index, field in enumerate(fields)]
        record = msgspec.defstruct(
            "Record",
            declared,
            rename={f"c{index}": field[0] for index, field in enumerate(fields)},
            forbid_unknown_fields=True,
            kw_only=True,
            gc=False,
        )
        self._decode = body_decoder(record)

    def read(self, body: bytes) -> Batch:
        if not (rows := list(map(astuple, self._decode(body)))):
            raise _NeedsReading
        width, records = len(self._encodings), partial(self._to_keep, body)
        batch = Batch(_NO_VALUES, records, partial(self._cells, rows), self._layout)
        if self._all_numbers:
            cells = chain.from_iterable(
                rows if self._only_features else [row[:width] for row in rows]
            )
            batch.values = np.fromiter(cells, float, len(rows) * width).reshape(-1, width)
        else:
            by_column = zip(self._encodings, self._codes, zip(*rows, strict=True), strict=False)
            batch.values = np.array([_values_of(batch, *each) for each in by_column], float).T
        series = None
        for position, column in enumerate(self._keys, width):
            sent = [row[position] for row in rows]
            if column.role == "timestamp":
                batch.points = Points([SOLE_SERIES] * len(rows), _micros_of(column, sent), sent)
            elif column.role == "series":
                series = [_key_of(cell) for cell in sent]
            else:
                batch.ids = [_key_of(cell) for cell in sent]
        if batch.points and series:
            batch.points.series = series
        return batch

    def _cells(self, rows: list[tuple[Any, ...]]) -> tuple[Table, Layout]:
        sent = list(zip(*rows, strict=True))
        columns = [column_of(sent[position]).alias(name) for name, position in self._stored.items()]
        return Table([Chunk(pl.DataFrame(columns))]), self._layout

    def _to_keep(self, body: bytes, rows: Sequence[int]) -> list[str]:
        """The rows as they were sent, but under the schema's column names."""
        sent = _split_plain(body)
        if not self._renamed:
            return [str(sent[row], "utf-8") for row in rows]
        records = (msgspec.json.decode(sent[row]).items() for row in rows)
        renamed = ({self._renamed.get(key, key): cell for key, cell in each} for each in records)
        return [msgspec.json.encode(each).decode() for each in renamed]


def _field(column: Column, present: bool) -> tuple[Any, ...]:
    """A field's type, and its default if it has one."""
    if not present:
        return None, None
    if column.role in ("id", "series"):
        return (str | int,)
    if column.type == "time":
        return (str | int | float,)
    return (float | bool | None if column.type in NUMERIC else str | int | bool | None,)


def _values_of(batch: Batch, encoding: Encoding, codes: dict[Any, float], cells: tuple) -> Any:
    if encoding.column.type in NUMERIC:
        return cells
    if encoding.column.type == "time":
        return hour_of_week(_micros_of(encoding.column, cells))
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


def _micros_of(column: Column, cells: Sequence[Any]) -> Any:
    micros: Floats | Indices
    if column.notation.date_format == EPOCH_NUMBERS:
        micros = from_epoch(np.array(msgspec.convert(cells, list[float])))
    else:
        times = msgspec.convert(cells, list[datetime])
        if column.notation.timezone and not all(time.tzinfo for time in times):
            raise _NeedsReading
        micros = np.array([to_micros(time) for time in times])
    if micros.min() < EARLIEST or micros.max() > LATEST:
        raise _NeedsReading
    return micros.astype(np.int64)


def _key_of(cell: str | int) -> Any:
    text = str(cell)
    plain = _PLAIN_KEY.fullmatch(text)
    if len(text) > MAX_KEY_LENGTH or not (key := text if plain else _read_key(text)):
        raise _NeedsReading
    return key


@lru_cache(maxsize=65_536)
def _read_key(text: str) -> str | None:
    return read_keys(pl.Series([text]))[0]
