"""How some stored rows were written. Only rows of the same layout share a chunk."""

import hashlib
from collections.abc import Iterable
from functools import cached_property

import msgspec

from models.table.cells import Chunk, Table
from models.table.reader import Reader
from models.table.schema import Notation, features_of


class Layout(msgspec.Struct, omit_defaults=True, dict=True):
    columns: list[str] = []
    separator: str | None = None
    notation: Notation = Notation()
    """What their request said. The detector's settings fill in the rest."""
    settled: dict[str, Notation] = {}
    blank: list[str] = []
    """The columns that their upload left empty, which training takes for absent."""

    @classmethod
    def of(cls, reader: Reader, own: Notation, blank: Iterable[str] = ()) -> Layout:
        """Once `reader` has read the features."""
        table = reader.table
        return cls(sorted(table.names), table.separator, own, settled_by(reader), sorted(blank))

    @classmethod
    def parse(cls, text: str) -> Layout:
        return msgspec.json.decode(text, type=Layout)

    @cached_property
    def text(self) -> str:
        return msgspec.json.encode(self, order="deterministic").decode()

    @cached_property
    def digest(self) -> int:
        return int.from_bytes(hashlib.sha256(self.text.encode()).digest()[:8], signed=True)

    def table(self, chunks: list[Chunk], default: Notation) -> Table:
        return Table(chunks, self.notation.otherwise(default), self.separator, settled=self.settled)


def settled_by(reader: Reader) -> dict[str, Notation]:
    """What the reader found, so that any part of its table can later be read alone."""
    settled = {}
    for column in features_of(reader.columns):
        if column.name in reader.names and (found := reader.notations.get(column.name)):
            # Where no cell depends on the mark, the usual one keeps the layouts few.
            mark = found.decimal or column.notation.decimal or "."
            settled[reader.names[column.name]] = Notation(mark, found.date_format)
    return settled
