"""Merging keeps every row as it reads, and keeps the chunks that hold a key few."""

from contextlib import closing
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from models.history.rows import FOR_EVER, spans_of
from models.table.features import Encoding, Features
from models.table.schema import Column
from models.table.times import to_datetime, to_micros
from store import detectors, retention
from store.db.tables import now
from store.history import chunks, merging, reading
from tests.samples import START, at
from tests.store.history.bench import Bench

X = Features([Encoding(Column("x", "number"))])


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path, lambda: None)) as opened:
        opened.call("POST", "/detectors", {"name": "d", "kind": "timeseries", "series_column": "s"})
        yield opened


def settle(bench):
    while merging.merge(bench.database, bench.detector("d").id):
        pass


def read(bench, features=X):
    with bench.database.read() as connection:
        detector = detectors.get(connection, "d")
        rows = reading.read(connection, detector.id)
        return rows, reading.values(connection, detector, features, rows)


def test_a_fleet_s_minutes_are_dealt_out_by_series(bench, monkeypatch):
    monkeypatch.setattr(chunks, "FULL_ROWS", 128)
    for minute in range(64):
        bench.call(
            "POST",
            "/detectors/d/stream",
            [
                {"s": f"s{each:03}", "timestamp": at(minute), "x": minute + each / 1e3}
                for each in range(128)
            ],
        )
        settle(bench)
    rows, values = read(bench)
    assert values.ravel().tolist() == [
        minute + each / 1e3 for each in range(128) for minute in range(64)
    ]
    assert rows.group_by("key").agg(pl.n_unique("chunk"))["chunk"].max() == 1
    with bench.database.read() as connection:
        spans = spans_of(
            [
                ("s005", -FOR_EVER, to_micros(START + timedelta(minutes=9))),
                ("s100", -FOR_EVER, FOR_EVER),
            ]
        )
        last = reading.latest(connection, bench.detector("d").id, spans, 3)
    assert [to_datetime(each).minute for each in last["time"]] == [7, 8, 9, 1, 2, 3]


def test_cells_read_the_same_once_their_chunks_are_merged(bench):
    cells = [("1,5", "1,201"), ("2.5", "1,201"), (7, 2**60 + 1), (0.1, None), (True, "ERR")] * 8
    for number, pair in enumerate(cells):
        records = [
            {"s": "a", "timestamp": at(2 * number + row), "x": x} for row, x in enumerate(pair)
        ]
        notation = {"1,5": ",", "2.5": "."}.get(pair[0])
        bench.call("PATCH", "/detectors/d", {"column_types": {"x": "number"}})
        bench.call("POST", "/detectors/d/records", records, decimal=notation)
    unmerged, before = read(bench)
    settle(bench)
    merged, after = read(bench)
    assert merged["chunk"].n_unique() <= 4 < unmerged["chunk"].n_unique()
    np.testing.assert_array_equal(after, before)
    np.testing.assert_array_equal(
        after.ravel()[:10], [1.5, 1.201, 2.5, 1201, 7, 2.0**60, 0.1, np.nan, 1, np.nan]
    )


def test_history_cannot_be_read_inside_a_write_transaction(bench):
    with (
        bench.database.write() as connection,
        pytest.raises(AssertionError, match="before the write"),
    ):
        reading.read(connection, 1)


def test_only_the_newest_flagged_records_are_kept_unless_labeled(bench, monkeypatch):
    monkeypatch.setattr(retention, "MOST_KEPT", 5)
    bench.call("POST", "/detectors", {"name": "t"})
    detector = bench.detector("t")
    for first in (0, 10):
        bench.service.flagged.add(
            detector.id, [(f"k{each:02}", '{"x": 1}') for each in range(first, first + 10)]
        )
        bench.call(
            "POST", "/detectors/t/labels", {"labels": [{"record_id": "k03", "label": "normal"}]}
        )
    retention.apply(bench.database, detector.id, now())
    with bench.database.read() as connection:
        assert reading.read(connection, detector.id)["key"].to_list() == [
            "k03",
            *(f"k{each}" for each in range(15, 20)),
        ]
