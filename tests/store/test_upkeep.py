from datetime import timedelta

from benchmarks.service import eventually
from store import detectors, retention
from store.db import tables
from store.history import reading
from tests.samples import Detector, at, payments, refusal, sensors, trained_on_payments


def a_month_later(database, detector):
    """The rows that retention leaves."""
    with database.read() as connection:
        detector_id = detectors.get(connection, detector.name).id
    retention.apply(database, detector_id, tables.now() + timedelta(days=31))
    with database.read() as connection:
        return reading.read(connection, detector_id)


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
        "new labels",
        "admin",
    ]
    assert [each["version"] for each in detector.get("/versions")["items"]] == [3, 2]

    kept, _ = (
        each["record_id"]
        for each in detector.post("/score", payments(2, seed=9, fraud=True))["results"]
    )
    detector.label("anomaly", kept)
    assert a_month_later(database, detector).filter(upload=0)["key"].to_list() == [kept]


def test_retention_keeps_labeled_points_their_context_and_the_end_of_a_series(each_api, database):
    detector = Detector(each_api, kind="timeseries")
    detector.post("/stream", sensors(0, 2_000))
    detector.post(
        "/labels", {"labels": [{"start": at(1_000), "end": at(1_009), "label": "anomaly"}]}
    )
    assert len(a_month_later(database, detector)) == 400 + 10 + 400
    assert detector.get()["counts"]["anomalies"] == 10
    assert detector.get("/series")["items"][0]["start"] == at(600)
