"""Any table, written in any supported form, reads back equal."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from models.table.times import to_micros
from tests.app.readers.reading import features

WORDS = ["NA", "Zürich", "a,b", "x;y", 'say "hi"', "two\nlines", "=1+1", "東京"]
CELLS = {
    "number": st.integers(-(10**9), 10**9).map(lambda value: value / 1000),
    "word": st.sampled_from(WORDS),
    "flag": st.booleans(),
    "time": st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)).map(
        lambda time: time.replace(hour=13, microsecond=0)
    ),
}


@st.composite
def tables(draw):
    """The first column is always filled, since a row of blanks is no record."""
    kinds = ["number", *draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=5))]
    # "NA" is a category only in a column that has other words too.
    first = st.tuples(*(CELLS[kind].filter(lambda cell: cell != "NA") for kind in kinds))
    later = st.tuples(CELLS["number"], *(st.none() | CELLS[kind] for kind in kinds[1:]))
    rows = [draw(first), *draw(st.lists(later, max_size=12))]
    return pl.DataFrame(rows, [f"{kind} {index}" for index, kind in enumerate(kinds)], orient="row")


@st.composite
def as_text(draw, table):
    mark = draw(st.sampled_from(".,"))
    group = draw(st.sampled_from(["", "\xa0", "." if mark == "," else ","]))
    date_format = draw(st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"]))
    truths, gap = (
        draw(st.sampled_from([("false", "true"), ("No", "Yes")])),
        draw(st.sampled_from(["", "n/a", "NULL"])),
    )

    def written(cell):
        if isinstance(cell, bool):
            return truths[cell]
        if isinstance(cell, float):
            return f"{cell:,.3f}".translate({ord(","): group, ord("."): mark})
        if isinstance(cell, datetime):
            return cell.strftime(f"{date_format} %H:%M:%S")
        return gap if cell is None else cell.upper()

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    writer.writerows(draw(st.sampled_from([[], [["Monthly export"], []]])))
    writer.writerows(
        [[name.title() for name in table.columns], *(map(written, row) for row in table.rows())]
    )
    content = text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return content, "table.csv", {"decimal": mark, "date_format": date_format}


@st.composite
def as_typed_file(draw, table):
    extension, buffer = (
        draw(st.sampled_from(["json", "jsonl", "parquet", "arrow", "arrows", "xlsx"])),
        io.BytesIO(),
    )
    records = [json.dumps(record, default=datetime.isoformat) for record in table.to_dicts()]
    {
        "json": lambda: buffer.write(f"[{','.join(records)}]".encode()),
        "jsonl": lambda: buffer.write("\n".join(records).encode()),
        "parquet": lambda: table.write_parquet(buffer),
        "arrow": lambda: table.write_ipc(buffer),
        "arrows": lambda: table.write_ipc_stream(buffer),
        "xlsx": lambda: table.write_excel(buffer),
    }[extension]()
    return buffer.getvalue(), f"table.{extension}", {}


def as_read(cell):
    if isinstance(cell, datetime):
        return to_micros(cell.replace(tzinfo=UTC))
    return cell.lower() if isinstance(cell, str) else cell


@settings(max_examples=300)
@given(st.data())
def test_a_table_reads_back_equal(data):
    table = data.draw(tables())
    content, filename, options = data.draw(as_text(table) | as_typed_file(table))
    if data.draw(st.booleans()):
        content, filename = gzip.compress(content), f"{filename}.gz"
    expected = {column.name: [as_read(cell) for cell in column] for column in table}
    assert features(content, filename, **options) == expected
