"""Hand a file to the reader of its format."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from io import SEEK_END
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import IO

from python_multipart.multipart import parse_options_header

from app.readers import columnar, delimited, workbook
from app.readers.source import Source, TableOptions
from models.errors import BadInput, Notice, TooLarge, UnsupportedFormat, listed, quoted
from models.table.cells import Table
from models.table.json_records import json_table, split_body, split_lines

IN_MEMORY_BYTES = 4 << 20
_GZIP_MAGIC = b"\x1f\x8b"

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ARROW = "application/vnd.apache.arrow.stream"
PARQUET = "application/vnd.apache.parquet"


def _read_json(source: Source) -> Table:
    # Unlike lines, a part of one document cannot be read.
    return json_table(split_body("".join(replace(source, glance=False).text()).encode()))


def _read_json_lines(source: Source) -> Table:
    return json_table(split_lines("".join(source.text()).encode()))


# Each reader with its media types and file extensions.
_FORMATS: dict[Callable[[Source], Table], tuple[str, ...]] = {
    _read_json: ("application/json", ".json"),
    _read_json_lines: (
        *("application/x-ndjson", "application/ndjson", "application/jsonl"),
        *("application/x-jsonlines", "application/jsonlines", ".jsonl", ".ndjson"),
    ),
    delimited.read: (
        *("text/csv", "text/tab-separated-values", "text/tsv", "application/csv"),
        *(".csv", ".tsv", ".txt"),
    ),
    columnar.read_parquet: (
        PARQUET,
        "application/x-parquet",
        "application/parquet",
        ".parquet",
        ".pq",
    ),
    columnar.read_arrow: (
        ARROW,
        "application/vnd.apache.arrow.file",
        ".arrow",
        ".arrows",
        ".feather",
        ".ipc",
    ),
    workbook.read: (XLSX, ".xlsx", ".xlsm"),
}
_READERS = {name: reader for reader, names in _FORMATS.items() for name in names}


@dataclass
class Body:
    file: IO[bytes]
    content_type: str
    filename: str = ""
    other_fields: tuple[str, ...] = ()

    def content(self) -> bytes:
        self.file.seek(0)
        return self.file.read()

    @property
    def is_large(self) -> bool:
        return self.file.seek(0, SEEK_END) > IN_MEMORY_BYTES

    def fingerprint(self) -> str:
        self.file.seek(0)
        return hashlib.file_digest(self.file, "sha256").hexdigest()  # type: ignore[call-overload]

    def close(self) -> None:
        self.file.close()


def read_table(body: Body, options: TableOptions, max_bytes: int, *, glance: bool = False) -> Table:
    media_type, parameters = parse_options_header(body.content_type)
    extension = PurePath(body.filename.lower().removesuffix(".gz")).suffix
    reader = _READERS.get(extension) or _READERS.get(media_type.decode("latin-1").lower())
    if reader is None:
        raise UnsupportedFormat(
            f"{quoted(body.filename or body.content_type)} is not a table format. Set Content-Type "
            f"to application/json, application/x-ndjson, text/csv, {PARQUET}, {ARROW} or {XLSX}."
        )
    charset = options.charset or parameters.get(b"charset", b"utf-8").decode("latin-1")
    with closing(_unzipped(body.file, max_bytes)) as file:
        table = reader(Source(file, charset, options.sheet, max_bytes, glance))
    table.notation = options.notation
    if unknown := [*(options.model_extra or ()), *body.other_fields]:
        detail = f"{listed(unknown)} had no effect. Check the spelling; options go in the URL."
        table.notices.append(Notice("unknown_options", detail))
    return table


def _unzipped(file: IO[bytes], max_bytes: int) -> IO[bytes]:
    file.seek(0)
    start = file.read(2)
    file.seek(0)
    if not start:
        raise BadInput("The body is empty.")
    if start != _GZIP_MAGIC:
        return file
    plain = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    for block in _inflate(file):
        plain.write(block)
        if plain.tell() > max_bytes:
            raise TooLarge(f"The body unpacks to over {max_bytes >> 20:,} MiB. Send it in parts.")
    plain.seek(0)
    return plain


def _inflate(file: IO[bytes]) -> Iterator[bytes]:
    try:
        with gzip.open(file) as packed:
            while block := packed.read(1 << 20):
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"The gzip data is damaged or cut short: {error}.") from error
