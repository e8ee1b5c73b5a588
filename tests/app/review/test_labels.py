"""Labels stay on the rows that they were given to, whatever else changes."""

import json
from dataclasses import replace

import polars as pl
import pytest

from benchmarks.service import Api, eventually
from models.arrays import ANOMALY
from models.settings import DetectorSettings
from store import detectors, labels, schedule, versions
from store.db.connection import Database
from store.history import reading
from tests.samples import Detector, at, payments, refusal, sensors

FRAUD = payments(1, seed=4, fraud=True).to_dicts()[0]
WEEK = 7 * 24 * 60


def label(detector, start, end, verdict):
    return detector.post(
        "/labels", {"labels": [{"start": at(start), "end": at(end), "label": verdict}]}
    )


def ranges(detector):
    items = detector.get("/labels")["items"]
    assert (
        len(detector.request("GET", "/labels", headers={"Accept": "text/csv"}).text.splitlines())
        == len(items) + 1
    )
    return sorted((each["start"], each["end"], each["label"]) for each in items)


def records(detector):
    return {each["record_id"]: each["label"] for each in detector.get("/labels")["items"]}


def one_sensor(start, stop, every=1):
    return sensors(start, stop).select("timestamp", "sensor_0").gather_every(every)


def local(points):
    return points.with_columns(pl.col("timestamp").str.strip_suffix("Z"))


@pytest.fixture
def colleague(api):
    other = Api(api.url, api.post("/keys", {"name": "colleague", "role": "analyst"})["key"])
    with other.http:
        yield other


def test_labels_and_downtime_move_with_their_points_to_another_zone(each_api):
    detector = Detector(each_api, kind="timeseries")
    detector.post("/records", local(one_sensor(0, 100)))
    detector.post("/stream", local(one_sensor(100, 200)))
    label(detector, 10, 19, "normal")
    label(detector, 100, 179, "anomaly")
    label(detector, 100, 169, None)
    detector.post("/downtime", {"start": at(30), "end": at(40)})
    planned = detector.post("/downtime", {"start": at(900), "end": at(950)})
    assert detector.patch(timezone="Europe/Berlin")["counts"]["anomalies"] == 10
    assert ranges(detector) == [(at(-50), at(-41), "normal"), (at(110), at(119), "anomaly")]
    assert [(each["start"], each["end"]) for each in detector.get("/downtime")["items"]] == [
        (planned["start"], planned["end"]),
        (at(-30), at(-20)),
    ]


def test_clearing_a_range_leaves_the_newer_label_inside_it(api):
    detector = Detector(api, kind="timeseries")
    detector.post("/records", one_sensor(0, WEEK, every=10))
    label(detector, 0, WEEK, "normal")
    label(detector, 600, 720, "anomaly")
    assert ranges(detector) == [
        (at(0), at(590), "normal"),
        (at(600), at(720), "anomaly"),
        (at(730), at(WEEK), "normal"),
    ]
    label(detector, 0, WEEK, None)
    assert ranges(detector) == [(at(600), at(720), "anomaly")]
    label(detector, 500, 800, "normal")
    assert ranges(detector) == [(at(500), at(800), "normal")]


@pytest.mark.parametrize("route", ["/records", "/stream"])
def test_a_fault_in_a_label_column_is_one_range_however_it_is_sent(api, route):
    detector, points = Detector(api, kind="timeseries"), one_sensor(0, 60)
    points = points.with_columns(fault=pl.int_range(60).is_between(10, 49))
    for part in points.iter_slices(7 if route == "/stream" else 60):
        detector.post(route, part, label_column="fault")
    assert ranges(detector) == [(at(10), at(49), "anomaly")]
    assert detector.types()["fault"][1] == "label"


def test_anomalies_that_come_before_the_history_label_only_themselves(api):
    detector, points = Detector(api, kind="timeseries"), one_sensor(0, 60)
    detector.post("/anomalies", points[[5, 6, 50]])
    detector.post("/records", points)
    assert ranges(detector) == [(at(5), at(6), "anomaly"), (at(50), at(50), "anomaly")]


def test_labels_go_with_the_rows_that_are_taken_back(each_api):
    detector = Detector(each_api)
    first, second = (detector.post("/records", payments(5))["upload_id"] for _ in range(2))
    detector.label("anomaly", f"{first}-1", f"{second}-1")
    detector.request("DELETE", f"/uploads/{second}")
    assert records(detector) == {f"{first}-1": "anomaly"}


def test_a_correction_outlasts_naming_the_label_column_again(api):
    detector = Detector(api, id_column="id")
    detector.post("/records", [{"id": each, "x": 1.5, "y": 1} for each in "abc"], label_column="y")
    detector.label("normal", "a")
    detector.label(None, "b")
    detector.patch(label_column=None)
    detector.patch(label_column="y")
    assert records(detector) == {"a": "normal", "c": "anomaly"}


@pytest.mark.parametrize("order", [(0,), (0, 1), (1, 0)])
def test_taking_back_undoes_the_change_of_label_column(api, order):
    detector = Detector(api, id_column="id")
    detector.post("/records", [{"id": "a", "x": 1.5, "y": 1}], label_column="y")
    wrong = [
        detector.post("/records", [{"id": name, "x": 1.5, name: 1}], label_column=name)["upload_id"]
        for name in "vw"[: len(order)]
    ]
    for each in order:
        detector.request("DELETE", f"/uploads/{wrong[each]}")
    assert detector.get().items() >= {"label_column": "y", "ignore_columns": []}.items()
    detector.post("/records", [{"id": "b", "x": 1.5, "y": 1}])
    assert records(detector) == {"a": "anomaly", "b": "anomaly"}


def test_undoing_or_clearing_one_s_own_label_brings_a_colleague_s_back(api, colleague):
    mine = Detector(api, id_column="id")
    mine.post("/records", [{"id": "a", "x": 1.5}])
    theirs = Detector(colleague, mine.name)
    theirs.label("anomaly", "a")
    change = mine.label("normal", "a")["change_id"]
    assert mine.request("DELETE", f"/labels/{change}").status_code == 204
    assert records(mine) == {"a": "anomaly"}
    refusal(mine.request("DELETE", f"/labels/{change}"), 404)
    mine.label("normal", "a")
    mine.label(None, "a")
    assert records(mine) == {"a": "anomaly"}
    mine.label(None, "a")
    assert records(mine) == {}


def test_only_labels_in_force_count_towards_retraining(each_api, database):
    detector = Detector(each_api, id_column="id")
    detector.post("/records", [{"id": each, "x": 1.5} for each in "abc"])

    def cause():
        with database.read() as connection:
            stored = detectors.get(connection, detector.name)
            return schedule.cause(
                connection, replace(stored, settings=DetectorSettings(retrain_after_labels=3))
            )

    for verdict in ("anomaly", None, "anomaly", None, "anomaly", "normal", "anomaly"):
        detector.label(verdict, "a")
    assert cause() is None
    detector.label("normal", "b", "c")
    assert cause() == "new labels"


def with_ids(rows, first=0):
    number = pl.int_range(first, first + len(rows))
    return rows.with_columns(id=pl.format("r{}", number), other=pl.format("r{}", number + 1))


def queue(detector):
    return {
        each["record_id"]: each["record"] for each in detector.get("/review", limit=50)["items"]
    }


def test_an_id_that_is_scored_again_with_other_values_is_reviewed_and_learned_again(
    each_api, database
):
    detector = Detector(each_api, id_column="id")
    detector.post("/records", with_ids(payments(300)))
    detector.train()
    first, second = (FRAUD | {"id": "q", "amount": amount} for amount in (5e4, 9e6))
    detector.post("/score", [first])
    detector.label("normal", "q")
    detector.post("/score", [first])
    assert "q" not in queue(detector)
    detector.post("/score", [second])
    assert queue(detector)["q"] == second
    detector.label("anomaly", "q")
    assert "q" not in queue(detector)
    with database.read() as connection:
        stored = detectors.get(connection, detector.name)
        labeled = labels.records_in(connection, stored, None).filter(label=ANOMALY)
        assert list(map(json.loads, reading.records(connection, stored, labeled))) == [second]


def test_finds_follow_their_rows_and_labels_keep_their_age(api, on_sqlite):
    detector = Detector(api, id_column="id")
    detector.post("/records", with_ids(payments(300)))
    detector.label("anomaly", "r7")
    job = detector.post("/jobs", {"dads": {"steps": 1_000}})
    eventually(lambda: api.get(f"/jobs/{job['id']}")["progress"] > 0)
    detector.patch(id_column="other")
    assert api.wait_for(job)["activated"]
    found = queue(detector)
    assert all(record_id == record["other"] for record_id, record in found.items())
    assert records(detector) == {"r8": "anomaly"}

    replacing = detector.post("/records", with_ids(payments(300, seed=2)))["upload_id"]
    assert queue(detector) == {}
    detector.request("DELETE", f"/uploads/{replacing}")
    detector.patch(id_column="id")
    assert queue(detector) == {record["id"]: record for record in found.values()}

    database = Database(f"sqlite:///{on_sqlite.home / 'anomalyd.db'}")
    with database.read() as connection:
        stored = detectors.get(connection, detector.name)
        [age] = labels.every(connection, stored)["change"]
        assert age <= versions.get(connection, stored.id, 1).clock
    database.engine.dispose()
