from datetime import timedelta

import pytest

from benchmarks.service import eventually
from store import retention
from store.db import tables
from store.db.connection import Database
from store.settings import Settings
from tests.samples import Detector, at, payments, refusal, sensors, trained_on_payments


@pytest.fixture
def database(each_service):
    url = each_service.environment["ANOMALYD_DATABASE_URL"]
    opened = Database(
        Settings(home=each_service.home, database_url=url or None).resolve_database_url()
    )
    yield opened
    opened.engine.dispose()


def age_and_prune(database, detector, table):
    with database.write() as connection:
        detector_id = (
            connection.execute(tables.detectors.select().filter_by(name=detector.name)).one().id
        )
        connection.execute(
            table.update()
            .filter_by(detector_id=detector_id)
            .values(created_at=tables.now() - timedelta(days=31))
        )
        retention.apply(connection, detector_id)
        return connection.execute(table.select().filter_by(detector_id=detector_id)).all()


def test_retraining_after_new_labels_and_on_schedule(each_api, database):
    detector = trained_on_payments(each_api, rows=200, keep_versions=2)
    detector.patch(retrain_after_labels=3)
    detector.label(
        "normal", *(each["record_id"] for each in detector.get("/review", limit=3)["items"])
    )
    eventually(lambda: detector.get()["active_version"] == 2)

    assert "cron" in refusal(detector.request("PATCH", json={"retrain_cron": "often"}))
    assert detector.patch(retrain_cron="0 3 1 1 *")["next_retrain_at"].endswith("-01-01T03:00:00Z")
    with database.write() as connection:
        connection.execute(
            tables.detectors.update()
            .filter_by(name=detector.name)
            .values(next_retrain_at=tables.now())
        )
    eventually(lambda: detector.get()["active_version"] == 3)
    assert [each["author"] for each in each_api.get("/jobs", detector=detector.name)["items"]] == [
        "schedule",
        "schedule",
        "admin",
    ]
    assert [each["version"] for each in detector.get("/versions")["items"]] == [3, 2]

    kept, _ = (
        each["record_id"]
        for each in detector.post("/score", payments(2, seed=9, fraud=True))["results"]
    )
    detector.label("anomaly", kept)
    assert [each.record_id for each in age_and_prune(database, detector, tables.flagged)] == [kept]


def test_retention_keeps_labeled_points_their_context_and_the_end_of_a_series(each_api, database):
    detector = Detector(each_api, kind="timeseries")
    detector.post("/stream", sensors(0, 2_000))
    detector.post(
        "/labels", {"labels": [{"start": at(1_000), "end": at(1_009), "label": "anomaly"}]}
    )
    assert len(age_and_prune(database, detector, tables.points)) == 400 + 10 + 400
    assert detector.get()["counts"]["anomalies"] == 10
    assert detector.get("/series")["items"][0]["start"] == at(600)
