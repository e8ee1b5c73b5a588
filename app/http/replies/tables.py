"""A frame as a CSV or Arrow reply."""

from functools import lru_cache

import mimeparse
import polars as pl
import pyarrow as pa
from starlette.responses import Response

from app.readers.formats import ARROW

CSV = "text/csv"
_ARROW_FILE = "application/vnd.apache.arrow.file"
# Of equally good offers, the last one wins.
_OFFERS = (_ARROW_FILE, ARROW, CSV, "application/json")


@lru_cache
def wanted_format(accept: str) -> str | None:
    """The table format that `Accept` prefers to JSON, if any."""
    try:
        best = mimeparse.best_match(_OFFERS, accept.lower())
    except ValueError:
        return None
    return best if best in (CSV, ARROW, _ARROW_FILE) else None


def table_reply(frame: pl.DataFrame, media_type: str, headers: dict[str, str]) -> Response:
    if media_type == CSV:
        return Response(without_formulas(frame).write_csv(), headers=headers, media_type=CSV)
    table, sink = frame.to_arrow(compat_level=pl.CompatLevel.oldest()), pa.BufferOutputStream()
    with (pa.ipc.new_stream if media_type == ARROW else pa.ipc.new_file)(
        sink, table.schema
    ) as writer:
        writer.write_table(table)
    return Response(sink.getvalue().to_pybytes(), headers=headers, media_type=media_type)


def without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    text = pl.col(pl.String)
    risky = text.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~text.str.contains(r"^-\d+(\.\d+)?$")
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())
