import numpy as np
import polars as pl

from tests.samples import Detector, payments, trained_on_payments


def queue(detector, **params):
    return detector.get("/review", **params)["items"]


def test_from_no_labels_to_a_detector_that_learned_from_review(each_api):
    hidden = payments(10, seed=1, fraud=True)
    harmless = payments(20, seed=2).with_columns(pl.col("balance") + 40)
    detector = Detector(each_api)
    detector.post("/records", pl.concat([payments(1_500), hidden, harmless]))
    detector.train()
    items = queue(detector, limit=40)
    frauds = [each["record_id"] for each in items if each["record"]["amount"] > 250]
    alarms = [each["record_id"] for each in items if each["record"]["balance"] > 1e6 + 25][:10]
    assert len(frauds) >= 5
    assert len(alarms) >= 5
    assert all(each["reasons"] for each in items if each["score"] > 0.1)

    similar = payments(50, seed=3).with_columns(pl.col("balance") + 40)
    detector.patch(keep_flagged=False)
    before = detector.scores(similar)
    detector.label("anomaly", *frauds)
    detector.label("normal", *alarms)
    assert not {*frauds, *alarms} & {each["record_id"] for each in queue(detector, limit=40)}
    assert detector.train()["activated"]
    assert np.median(detector.scores(similar)) < np.median(before)
    assert detector.verdicts(hidden).all()


def test_flagged_traffic_joins_the_queue_once_and_can_be_labeled(each_api):
    detector = trained_on_payments(each_api, rows=500)
    odd = payments(1, seed=4).with_columns(items=pl.lit(900)).to_dicts()[0]
    copies = [odd, odd, odd | {"amount": odd["amount"] + 0.01}]
    results = detector.post("/score", copies)["results"]
    assert results[0]["record_id"] == results[1]["record_id"] != results[2]["record_id"]
    [live] = [each for each in queue(detector) if each["source"] == "live"]
    assert (live["record"]["items"], live["reasons"][0]["column"]) == (900, "items")

    newest = detector.post("/score", [odd | {"items": 5_000}])["results"][0]["record_id"]
    detector.label("anomaly", newest)
    assert detector.get()["counts"]["anomalies"] == 13
    detector.train()
    assert detector.get("/versions/2")["report"]["labeled_anomalies"] == 13

    detector.patch(keep_flagged=False)
    assert detector.post("/score", [odd | {"items": -70}])["results"][0].keys() == {
        "score",
        "is_anomaly",
    }


def test_the_queue_continues_from_its_cursor(fraud):
    first = fraud.get("/review", limit=5)
    assert first["items"] + queue(fraud, limit=5, cursor=first["next_cursor"]) == queue(
        fraud, limit=10
    )
