"""Any order of everyday steps, against a model that keeps every row and label in plain lists."""

import csv
import os
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from models.series.incidents import QUIET_STEPS
from models.table.times import to_datetime
from store import retention
from store.history import merging
from tests.samples import START, at
from tests.store.history.bench import AUTHORS, CONTEXT, Bench

PATH = "/detectors/d"
ZONES = {"UTC": 0, "Asia/Tokyo": 540, "America/Lima": -300}
NAMES = {1: "anomaly", -1: "normal", 0: None}
CELLS = st.sampled_from(["", "", "anomaly", "normal"])
VERDICTS = st.sampled_from(["anomaly", "normal"])
WHO = st.sampled_from(AUTHORS)
PICK = st.integers(0, 1_000)
LABEL_COLUMNS = st.sampled_from([None, "y", "z"])
EXAMPLES = int(os.environ.get("MODEL_EXAMPLES", 5))


class Machine(RuleBasedStateMachine):
    """A row's `point` is what names it. A label `covers` rows, and the latest one wins."""

    def __init__(self, bench, checkpoint):
        super().__init__()
        self.bench, self.checkpoint = bench, checkpoint
        self.rows, self.log, self.uploads, self.changes = [], [], {}, {}
        self.clock, self.last_upload, self.label_column = 0, 0, None

    def teardown(self):
        self.bench.request("DELETE", PATH)

    def call(self, method, route="", body=None, **options):
        return self.bench.call(method, PATH + route, body, **options)

    def tick(self):
        self.clock += 1
        return self.clock

    def start(self, records, **detector):
        self.bench.call(
            "POST",
            "/detectors",
            {"name": "d", "ignore_columns": ["y", "z", *detector.pop("ignored", [])], **detector},
        )
        self.store(records, "ann")
        self.bench.activate("d", self.checkpoint)

    def add_rows(self, records, upload):
        """`x` tells the rows apart, however they are keyed."""
        rows = [
            SimpleNamespace(cells=each, upload=upload, tick=self.tick(), number=number)
            for number, each in enumerate(records, 1)
        ]
        self.rows += rows
        return rows

    def store(self, records, author):
        upload = self.call("POST", "/records", records, author=author)["upload_id"]
        assert upload > self.last_upload
        self.last_upload, self.uploads[upload] = upload, self.tick()
        self.add_rows(records, upload)
        self.label_from_column(upload, author)

    def label_from_column(self, upload, author):
        rows = [row for row in self.rows if row.upload == upload]
        self.log += self.carried(rows, self.label_column, self.uploads[upload], author, upload)

    def note(self, label, author, **target):
        entry = SimpleNamespace(label=label, author=author, tick=self.tick(), upload=None, **target)
        entry.change = entry.tick
        return entry

    def label_of(self, point):
        rows = [row for row in self.rows if self.point(row) == point]
        found = [entry for entry in self.log if any(self.covers(entry, row) for row in rows)]
        return max(found, key=self.precedence, default=None)

    def precedence(self, entry):
        return (
            entry.tick,
            entry.label is None,
            max((row.tick for row in entry.rows or []), default=0),
        )

    def state(self):
        """For each record or point: its row in force, its label, and the label's author."""
        found = {}
        for point in {self.point(row) for row in self.rows}:
            entry = self.label_of(point)
            label = entry and entry.label
            if row := self.row_in_force(
                [row for row in self.rows if self.point(row) == point], entry
            ):
                found[point] = row, label, label and entry.author
        return found

    def give(self, target, entry):
        reply = self.call(
            "POST", "/labels", {"labels": [target | {"label": entry.label}]}, author=entry.author
        )
        if entry.label:
            self.log.append(entry)
            self.changes[reply["change_id"]] = entry.change
            return
        points = self.points_under(entry)
        alike = [
            each
            for each in sorted(self.log, key=self.precedence)
            if each.label and self.points_under(each) == points
        ]
        if any(self.label_of(point) is each for point in points for each in alike):
            own = list(takewhile(lambda each: each.author == entry.author, reversed(alike)))
            for each in own or alike:
                each.label = None
                self.log = [other for other in self.log if other is not each or each.upload]
        elif any(self.state()[point][1] for point in points):
            self.log.append(entry)

    @rule(pick=PICK)
    def undo(self, pick):
        if self.changes:
            change_id = sorted(self.changes)[pick % len(self.changes)]
            change = self.changes.pop(change_id)
            left = any(each.change == change for each in self.log)
            assert self.bench.request("DELETE", f"{PATH}/labels/{change_id}").status_code == (
                204 if left else 404
            )
            self.log = [each for each in self.log if each.change != change]

    @precondition(lambda self: len(self.uploads) > 1)
    @rule(pick=PICK)
    def take_back(self, pick):
        upload = sorted(self.uploads)[pick % len(self.uploads)]
        self.call("DELETE", f"/uploads/{upload}")
        del self.uploads[upload]
        self.remove([row for row in self.rows if row.upload == upload])

    def remove(self, gone):
        ticks, before = {row.tick for row in gone}, self.state()
        self.log = [left for entry in self.log for left in self.outlive(entry, ticks, before)]
        self.rows = [row for row in self.rows if row.tick not in ticks]

    @rule(column=LABEL_COLUMNS, author=WHO)
    def change_label_column(self, column, author):
        self.call("PATCH", body={"label_column": column}, author=author)
        if column != self.label_column:
            self.label_column = column
            self.log = [each for each in self.log if not (each.upload and each.label)]
            for upload in self.uploads:
                self.label_from_column(upload, author)

    @rule()
    def merge_chunks(self):
        self.bench.merge("d")

    @rule()
    def apply_retention(self):
        self.bench.expire("d")
        needed = self.needed()
        self.remove([row for row in self.rows if not row.upload and row.tick not in needed])

    @rule(chance=st.integers(0, 3))
    def back_up_and_restore(self, chance):
        if chance == 3:
            self.bench.back_up_and_restore()

    @invariant()
    def everything_agrees(self):
        state = self.state()
        labels = [label for _, label, _ in state.values()]
        assert self.call("GET")["counts"] == {
            "records": len(state),
            "anomalies": labels.count("anomaly"),
            "normal": labels.count("normal"),
            "unlabeled": labels.count(None),
        }
        labeled = sorted(
            (point, label, author) for point, (_, label, author) in state.items() if label
        )
        exported = csv.DictReader(
            self.bench.request("GET", f"{PATH}/labels", accept="text/csv").text.splitlines()
        )
        for items in (self.bench.items(f"{PATH}/labels"), exported):
            listed = [
                (point, each["label"], each["author"].split()[0])
                for each in items
                for point in self.points_of(each, state)
            ]
            assert sorted(listed) == labeled
        taken = self.bench.snapshot("d")
        rows = taken.rows.iter_rows(named=True)
        x = np.concatenate([[], *(table.column("x").cast(float) for table in taken.tables)])
        assert {self.point_of(row): (x[row["position"]], NAMES[row["label"]]) for row in rows} == {
            point: (row.cells["x"], label) for point, (row, label, _) in state.items()
        }


class Tables(Machine):
    RECORDS = st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 7), CELLS, CELLS), min_size=1, max_size=4
    )

    @initialize()
    def create(self):
        self.id_column = "a"
        self.start(self.records([(0, 0, "", "")]), id_column="a", ignored=["a", "b"])
        self.call("PUT", "/threshold", {"value": 0})

    def records(self, drawn):
        return [
            {"a": f"a{a}", "b": f"b{b}", "x": self.tick() + 0.5, "y": y, "z": z}
            for a, b, y, z in drawn
        ]

    def point(self, row):
        return self.key(row, self.id_column)

    def key(self, row, column):
        return (
            row.cells[column]
            if column
            else f"{row.upload}-{row.number}"
            if row.upload
            else row.kept_as
        )

    def point_of(self, row):
        return row["key"]

    def points_of(self, item, state):
        return [item["record_id"]]

    def points_under(self, entry):
        return {self.point(entry.rows[0])}

    def covers(self, entry, row):
        return entry.rows[0] is row

    def row_in_force(self, rows, entry):
        labeled_at = entry.tick if entry and entry.label else 0
        return next((row for row in reversed(rows) if row.upload or row.tick < labeled_at), None)

    def carried(self, rows, column, tick, author, upload):
        last = {self.point(row): row for row in rows if row.cells.get(column)}
        return [
            SimpleNamespace(
                label=row.cells[column],
                author=author,
                tick=tick,
                upload=upload,
                change=None,
                rows=[row],
            )
            for row in last.values()
        ]

    def outlive(self, entry, gone, before):
        if entry.rows[0].tick in gone:
            shown, *_ = before.get(self.point(entry.rows[0]), [None])
            if entry.upload or shown is None or shown.tick in gone:
                return []
            entry.rows = [shown]
        return [entry]

    def needed(self):
        labeled = {
            point: self.label_of(point).tick
            for point, (_, label, _) in self.state().items()
            if label
        }
        return {row.tick for row in self.rows if row.tick < labeled.get(self.point(row), 0)}

    @rule(drawn=RECORDS, author=WHO)
    def upload(self, drawn, author):
        self.store(self.records(drawn), author)

    @rule(drawn=RECORDS)
    def score(self, drawn):
        for record in self.records(drawn):
            [result] = self.call("POST", "/score", [record])["results"]
            self.bench.service.flagged.write()
            self.add_rows([record], None)[0].kept_as = result["record_id"]

    @rule(pick=PICK, label=st.none() | VERDICTS, author=WHO)
    def label(self, pick, label, author):
        point = self.point(self.rows[pick % len(self.rows)])
        latest = [row for row in self.rows if self.point(row) == point][-1]
        if label or point in self.state():
            self.give({"record_id": point}, self.note(label, author, rows=[latest]))

    @rule(column=st.sampled_from([None, "a", "b"]))
    def change_id_column(self, column):
        before, after = (
            len({self.key(row, each) for row in self.rows if row.upload})
            for each in (self.id_column, column)
        )
        reply = self.bench.request("PATCH", PATH, {"id_column": column})
        assert reply.status_code == (422 if after < before else 200), reply.text
        if reply.is_success:
            for row in self.rows:
                row.kept_as = self.key(row, column or self.id_column)
            self.id_column = column


class Series(Machine):
    """Times are minutes on the wall's clock, which no change of zone moves."""

    MACHINES = st.sampled_from(["p", "q"])
    POINTS = st.lists(
        st.tuples(
            MACHINES,
            st.integers(0, 70),
            st.sampled_from([1, 1, 2, 3, 12]),
            st.sampled_from([0, 0, 40]),
            CELLS,
            CELLS,
        ),
        min_size=1,
        max_size=2,
    )

    @initialize()
    def create(self):
        self.offset, self.incidents = 0, []
        self.start(
            self.records([("p", 0, 10, 0, "", "")]), kind="timeseries", series_column="machine"
        )

    def records(self, drawn):
        found = {
            (machine, minute): {
                "machine": machine,
                "timestamp": at(minute)[:-1],
                "x": level + self.tick() / 1e4,
                "y": y,
                "z": z,
            }
            for machine, first, count, level, y, z in drawn
            for minute in range(first, first + count)
        }
        return list(found.values())

    def minute(self, written, offset=None):
        instant = datetime.fromisoformat(written).replace(tzinfo=UTC)
        return (instant - START) / timedelta(minutes=1) + (
            self.offset if offset is None else offset
        )

    def point(self, row):
        return row.cells["machine"], self.minute(row.cells["timestamp"], 0)

    def point_of(self, row):
        return row["key"], self.minute(to_datetime(row["time"]).isoformat())

    def points_of(self, item, state):
        start, end = self.minute(item["start"]), self.minute(item["end"])
        found = [
            point for point in state if point[0] == item["series"] and start <= point[1] <= end
        ]
        assert found
        return found

    def points_under(self, entry):
        machine, start, end = entry.span
        return {
            point
            for point in map(self.point, self.rows)
            if (machine, start) <= point <= (machine, end)
        }

    def covers(self, entry, row):
        machine, start, end = entry.span
        inside = (machine, start) <= self.point(row) <= (machine, end)
        return inside and (entry.rows is None or any(row is each for each in entry.rows))

    def row_in_force(self, rows, entry):
        return max(rows, key=lambda row: row.upload or 0)

    def carried(self, rows, column, tick, author, upload):
        ordered = sorted(rows, key=self.point)
        groups = [
            (key, list(group))
            for key, group in groupby(
                ordered, lambda row: (row.cells["machine"], row.cells.get(column))
            )
        ]
        return [
            SimpleNamespace(
                label=label,
                author=author,
                tick=tick,
                upload=upload,
                change=None,
                rows=group,
                span=(machine, self.point(group[0])[1], self.point(group[-1])[1]),
            )
            for (machine, label), group in groups
            if label
        ]

    def split(self, entry, staying):
        """The entry for each stretch of the points that it still covers."""
        groups = groupby(sorted(self.points_under(entry)), lambda point: point in staying)
        kept = [list(group) for stays, group in groups if stays]
        return [SimpleNamespace(**vars(entry) | {"span": (*each[0], each[-1][1])}) for each in kept]

    def outlive(self, entry, gone, before):
        covered = [row for row in self.rows if self.covers(entry, row)]

        def stays(row):
            shown = before[self.point(row)][0]
            given_to_one_that_goes = (
                entry.rows is None and shown.tick in gone and entry.tick > shown.tick
            )
            return row.tick not in gone and not given_to_one_that_goes

        if (
            entry.rows
            and not entry.upload
            and entry.span[1] == entry.span[2]
            and not all(map(stays, covered))
        ):
            shown = before[entry.span[:2]][0]
            entry.rows = [shown]
            return [] if shown.tick in gone else [entry]
        if all(map(stays, covered)):
            return [entry]
        return self.split(entry, {self.point(row) for row in covered if stays(row)})

    def remove(self, gone):
        super().remove(gone)
        streamed = [self.point(row) for row in self.rows if not row.upload]
        self.incidents = [
            each
            for each in self.incidents
            if any(each[:2] <= point <= (each[0], each[2]) for point in streamed)
        ]

    def needed(self):
        state, kept = self.state(), set()
        for machine in "pq":
            points = sorted(point for point in state if point[0] == machine)
            kept |= set(points[-CONTEXT:])
            kept |= {
                each
                for at, point in enumerate(points)
                if state[point][1]
                for each in points[max(0, at - CONTEXT) : at + 1]
            }
        return {row.tick for row in self.rows if self.point(row) in kept}

    @rule(drawn=POINTS, author=WHO)
    def upload(self, drawn, author):
        uploaded = {self.point(row) for row in self.rows if row.upload}
        records = self.records(drawn)
        # More than a few repeats with other values are refused.
        if (
            sum(
                (each["machine"], self.minute(each["timestamp"], 0)) in uploaded for each in records
            )
            <= 5
        ):
            self.store(records, author)

    @rule(drawn=POINTS, column=LABEL_COLUMNS, author=WHO, backwards=st.booleans())
    def stream(self, drawn, column, author, backwards):
        records, known = (
            self.records(drawn)[:: -1 if backwards else 1],
            set(map(self.point, self.rows)),
        )
        results = self.call("POST", "/stream", records, label_column=column, author=author)[
            "results"
        ]
        new = [
            pair
            for pair in zip(records, results, strict=True)
            if (pair[0]["machine"], self.minute(pair[0]["timestamp"], 0)) not in known
        ]
        rows = self.add_rows([record for record, _ in new], None)
        self.follow(
            [
                self.point(row)
                for row, (_, result) in zip(rows, new, strict=True)
                if result["is_anomaly"]
            ]
        )
        self.log += self.carried(rows, column, self.tick(), author, None)

    @rule(machine=MACHINES, count=st.integers(1, 3), level=st.sampled_from([0, 40]))
    def stream_on(self, machine, count, level):
        for _ in range(count):
            last = max(
                (minute for name, minute in map(self.point, self.rows) if name == machine),
                default=0,
            )
            self.stream([(machine, int(last) + 1, 1, level, "", "")], None, "ann", False)

    def follow(self, flagged):
        joined = []
        for machine, start, end, count, *stored in sorted(
            [
                *((*each, each) for each in self.incidents),
                *((*point, point[1], 1) for point in flagged),
            ],
            key=lambda each: each[:2],
        ):
            if joined and joined[-1][0] == machine and start - joined[-1][2] <= QUIET_STEPS:
                _, start, last, more, parts = joined.pop()
                end, count, stored = max(end, last), count + more, parts + stored
            joined.append((machine, start, end, count, stored))
        for *span, _, parts in joined:
            for entry in self.log:
                if (
                    len(parts) == 1
                    and entry.rows is None
                    and entry.label
                    and entry.span == parts[0][:3]
                ):
                    entry.span = tuple(span)
        self.incidents = [each[:4] for each in joined]

    def give_range(self, machine, start, end, label, author):
        ends = {"series": machine, "start": at(start - self.offset), "end": at(end - self.offset)}
        self.give(ends, self.note(label, author, rows=None, span=(machine, start, end)))

    @rule(pick=PICK, length=st.integers(0, 15), label=st.none() | VERDICTS, author=WHO)
    def label(self, pick, length, label, author):
        machine, start = self.point(self.rows[pick % len(self.rows)])
        later = sorted(
            minute
            for name, minute in set(map(self.point, self.rows))
            if name == machine and minute >= start
        )
        self.give_range(machine, start, later[: length + 1][-1], label, author)

    @precondition(lambda self: self.log)
    @rule(pick=PICK, label=st.none() | VERDICTS, author=WHO)
    def label_again(self, pick, label, author):
        if self.points_under(entry := self.log[pick % len(self.log)]):
            self.give_range(*entry.span, label, author)

    @precondition(lambda self: self.incidents)
    @rule(pick=PICK, label=VERDICTS, author=WHO)
    def label_an_incident(self, pick, label, author):
        self.give_range(*self.incidents[pick % len(self.incidents)][:3], label, author)

    @rule(machine=MACHINES, start=st.integers(0, 70))
    def take_back_streamed(self, machine, start):
        gone = [
            row
            for row in self.rows
            if not row.upload and (machine, start) <= self.point(row) <= (machine, start + 20)
        ]
        if gone:
            ends = {"start": at(start - self.offset), "end": at(start + 20 - self.offset)}
            assert self.call("DELETE", "/stream", series=machine, **ends) == {"points": len(gone)}
            self.remove(gone)

    @rule(zone=st.sampled_from(list(ZONES)))
    def change_zone(self, zone):
        self.call("PATCH", body={"timezone": zone})
        if ZONES[zone] != self.offset:
            covered = [
                (entry, {self.point(row) for row in self.rows if self.covers(entry, row)})
                for entry in self.log
            ]
            self.log = [part for entry, points in covered for part in self.split(entry, points)]
        self.offset = ZONES[zone]

    @invariant()
    def incidents_and_series_agree(self):
        state, listed = self.state(), self.bench.items(f"{PATH}/incidents")
        assert (
            sorted(
                (
                    each["series"],
                    self.minute(each["start"]),
                    self.minute(each["end"]),
                    each["points"],
                )
                for each in listed
            )
            == self.incidents
        )
        for each in listed:
            given = [state[point][1] for point in sorted(self.points_of(each, state))]
            mixed = "mixed" if "normal" in given else "anomaly"
            assert each["label"] == (mixed if "anomaly" in given else given[-1])
        minutes = {
            machine: [minute for _, minute in group]
            for machine, group in groupby(sorted(state), lambda point: point[0])
        }
        assert [
            (each["series"], self.minute(each["start"]), self.minute(each["end"]), each["points"])
            for each in self.bench.items(f"{PATH}/series")
        ] == [(machine, own[0], own[-1], len(own)) for machine, own in minutes.items()]


@pytest.fixture(params=["sqlite", "postgresql"])
def bench(request, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "_LEAST_CONTEXT", CONTEXT)
    monkeypatch.setattr(merging, "_SMALL_FAN_IN", 2)
    is_sqlite = request.param == "sqlite"
    with closing(
        Bench(
            tmp_path,
            (lambda: None) if is_sqlite else request.getfixturevalue("postgres").new_database,
        )
    ) as opened:
        yield opened


def run(machine, bench, checkpoint):
    chosen = settings(
        max_examples=EXAMPLES,
        stateful_step_count=30,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: machine(bench, checkpoint), settings=chosen)


def test_tables(bench):
    run(Tables, bench, bench.checkpoint({}, [{"x": each * 7 % 50 + 0.5} for each in range(50)]))


def test_series(bench):
    noise = np.random.default_rng(0).normal(size=300)
    points = [{"timestamp": at(minute), "x": x} for minute, x in enumerate(noise)]
    run(Series, bench, bench.checkpoint({"kind": "timeseries"}, points))
