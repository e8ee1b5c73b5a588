"""What every reader starts from, and how it hands its rows back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import polars as pl
import pyarrow as pa
import webencodings
from pydantic import ConfigDict, Field

from models.errors import BadInput, listed, quoted
from models.settings import NotationOptions, Text
from models.table.cells import Chunk, check_size
from models.table.text import clean_name

CHUNK_BYTES = 8 << 20
# Up to here a table stays unpacked, which spares a request for scores the packing.
_UNPACKED_BYTES = 64 << 20


class TableOptions(NotationOptions):
    # Unknown options are kept, to be warned about.
    model_config = ConfigDict(extra="allow")

    charset: Text | None = Field(
        None, description="Of a text file that is not UTF-8, or UTF-16 with a mark."
    )
    sheet: Text | None = Field(None, description="Of a workbook; the first with data by default.")


@dataclass(frozen=True)
class Source:
    file: IO[bytes]
    charset: str
    sheet: str | None
    max_bytes: int

    def text(self) -> Iterator[str]:
        blocks = iter(lambda: self.file.read(1 << 20), b"")
        try:
            yield from webencodings.iter_decode(blocks, self.charset, errors="strict")[0]
        except LookupError as error:
            raise BadInput(f"{quoted(self.charset)} is not a known charset.") from error
        except UnicodeError as error:
            raise BadInput(
                f"The text is not valid {self.charset}. Save it as UTF-8, or name its charset: "
                "?charset=windows-1252, or Content-Type: text/csv; charset=windows-1252."
            ) from error


def column_names(header: Iterable[str]) -> list[str]:
    names = [clean_name(name) or f"Unnamed: {position}" for position, name in enumerate(header)]
    check_size(0, len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise BadInput(
            f"The header has {listed(repeated)} more than once. Rename or drop a column."
        )
    return names


def gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small batches, joined until they are worth a chunk."""
    pending, size = [], 0
    for batch in batches:
        pending.append(batch)
        if (size := size + batch.nbytes) >= 0.9 * CHUNK_BYTES:
            yield pa.Table.from_batches(pending)
            pending, size = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


def chunks_of(parts: Iterable[pa.Table]) -> list[Chunk]:
    chunks, rows, size = [], 0, 0
    for part in parts:
        rows, size = rows + part.num_rows, size + part.nbytes
        check_size(rows, part.num_columns)
        chunks.append(Chunk(pl.DataFrame(part)) if size < _UNPACKED_BYTES else Chunk.packed(part))
    return chunks
