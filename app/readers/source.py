"""What every reader starts from, and how it hands its rows back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import webencodings
from pydantic import ConfigDict, Field

from models.errors import BadInput, listed, quoted
from models.settings import NotationOptions, Text
from models.table.cells import check_size
from models.table.text import clean_name

CHUNK_BYTES = 8 << 20
GLANCE_BYTES = 256 << 10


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
    glance: bool = False
    """Read only the first whole lines of a text, whatever its charset."""

    def text(self) -> Iterator[str]:
        blocks = iter(lambda: self.file.read(1 << 20), b"")
        try:
            if self.glance:
                text = webencodings.decode(head := self.file.read(GLANCE_BYTES), self.charset)[0]
                yield text if len(head) < GLANCE_BYTES else text[: max(map(text.rfind, "\r\n"))]
            else:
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
