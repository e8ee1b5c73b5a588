import numpy as np
import polars as pl
import pytest

from benchmarks.service import eventually
from tests.samples import Detector, codes, payments, refusal, trained_on_payments

FRAUD, FRESH = payments(100, seed=2, fraud=True), payments(400, seed=3)


def separates(detector):
    return np.median(detector.scores(FRAUD)) > np.quantile(detector.scores(FRESH), 0.97)


def ignored(job):
    return {
        each["detail"].split("'")[1] for each in job["warnings"] if each["code"] == "ignored_column"
    }


def test_versions_activate_roll_back_and_repeat_under_a_seed(each_api):
    detector = trained_on_payments(each_api, rows=500)
    first = detector.scores(FRESH)
    held = detector.train(seed=1, activate="never")
    assert (held["version"], held["activated"], held["progress"]) == (2, False, 1)
    assert detector.post("/score", FRESH)["version"] == 1
    assert (detector.scores(FRESH, version=2) != first).any()
    detector.train()
    assert detector.post("/score", FRESH)["version"] == 3
    assert (detector.scores(FRESH) == first).all()
    detector.post("/versions/2/activate")
    assert detector.post("/score", FRESH)["version"] == 2
    assert [(each["version"], each["active"]) for each in detector.get("/versions")["items"]] == [
        (3, False),
        (2, True),
        (1, False),
    ]
    refusal(detector.request("POST", "/versions/9/activate"), 404)


def test_no_labels_give_a_useful_version_that_says_so(api):
    detector = Detector(api)
    detector.post("/records", payments(1_000))
    assert "unsupervised" in codes(detector.train())
    assert detector.get("/versions/1")["report"]["unsupervised"]
    assert separates(detector)


@pytest.mark.parametrize("labels", [1, 3])
def test_a_few_labels_work_but_cannot_tell_models_apart(api, labels):
    detector = Detector(api)
    detector.post("/records", payments(1_000))
    detector.post("/anomalies", payments(labels, seed=1, fraud=True))
    detector.train()
    report = detector.get("/versions/1")["report"]
    assert report["auc_pr"] is None
    assert "tell two models apart" in report["summary"]
    assert separates(detector)


def test_every_row_labeled(api):
    detector = Detector(api)
    rows = pl.concat(
        [payments(600).with_columns(y=0), payments(30, seed=1, fraud=True).with_columns(y=1)]
    )
    detector.post("/records", rows, label_column="y", zeros="normal")
    detector.train()
    report = detector.get("/versions/1")["report"]
    assert (report["labeled_anomalies"], report["labeled_normal"]) == (30, 600)
    assert report["recall"]["low"] > 0.7
    assert report["auc_pr"]["low"] <= report["auc_pr"]["value"] <= report["auc_pr"]["high"]
    assert separates(detector)


def test_an_anomaly_that_is_also_unlabeled_counts_as_an_anomaly(api):
    detector, known = Detector(api), payments(8, seed=1, fraud=True)
    detector.post("/records", pl.concat([payments(500), known]))
    detector.post("/anomalies", known)
    detector.train()
    assert detector.get("/versions/1")["report"]["records"] == 508
    assert detector.verdicts(known).all()
    assert all(each["record"]["amount"] < 250 for each in detector.get("/review")["items"])


def test_ids_dates_text_and_giveaways_are_not_learned_from(api):
    def dressed(rows, first):
        return rows.with_row_index("row", first).with_columns(
            day=pl.format("2024-03-{}", 10 + pl.col("row") % 19),
            remark=pl.format("customer wrote note {}", "row"),
        )

    detector = Detector(api)
    upload = detector.post(
        "/records", dressed(payments(500), 1).with_columns(is_fraud=0, region=pl.col("items") * 2)
    )
    assert ignored(upload) == {"row", "day", "remark"}
    detector.post(
        "/anomalies",
        dressed(payments(8, seed=1, fraud=True), 501).with_columns(is_fraud=1, loss="amount"),
    )
    assert ignored(detector.train()) == {"row", "day", "remark", "is_fraud", "region", "loss"}
    assert separates(detector)


@pytest.mark.parametrize(
    ("rows", "needed"),
    [(payments(5), "at least 20 records"), (payments(50).select("terminal"), "values vary")],
)
def test_data_that_cannot_be_learned_from_is_refused(api, rows, needed):
    detector = Detector(api)
    assert "no records" in refusal(detector.request("POST", "/jobs"))
    detector.post("/records", rows)
    job = api.train(detector.name)
    assert job["status"] == "failed"
    assert needed in job["error"]


def test_a_candidate_trained_on_wrong_labels_is_kept_but_not_activated(api):
    detector = trained_on_payments(api, rows=1_000)
    assert (
        detector.request(
            "DELETE", f"/uploads/{detector.get('/uploads')['items'][0]['upload_id']}"
        ).status_code
        == 204
    )
    detector.post("/anomalies", payments(60, seed=4))
    job = detector.train()
    assert (job["version"], job["activated"]) == (2, False)
    assert "chance" in job["reason"]
    assert detector.post("/score", FRESH)["version"] == 1


def test_cancel_stops_a_job_and_frees_the_trainer(each_api):
    detector = Detector(each_api)
    detector.post("/records", payments(300))
    running, waiting = (detector.post("/jobs", {"dads": {"steps": 3_000}}) for _ in range(2))
    eventually(lambda: each_api.get(f"/jobs/{running['id']}")["progress"] > 0)
    assert each_api.get(f"/jobs/{waiting['id']}")["status"] == "queued"
    for job in (waiting, running):
        assert each_api.post(f"/jobs/{job['id']}/cancel")["status"] == "cancelled"
    done = detector.train()
    assert done["version"] == 1
    refusal(each_api.http.post(f"/v1/jobs/{done['id']}/cancel"), 409)
    assert [each["status"] for each in each_api.get("/jobs", detector=detector.name)["items"]] == [
        "succeeded",
        "cancelled",
        "cancelled",
    ]


def test_a_misspelt_option_is_refused(fraud):
    assert "sead" in refusal(fraud.request("POST", "/jobs", json={"sead": 1}))


def test_a_label_goes_to_the_values_that_were_meant(api):
    detector = Detector(api, id_column="id", categorical_columns=["rate"])
    rows = pl.concat([payments(300), payments(6, seed=1, fraud=True)]).with_row_index("id")
    rows = rows.with_columns(rate=pl.lit("0.50"), zip=pl.format("0213{}", pl.col("id") % 3))
    detector.post("/records", rows)
    detector.post("/anomalies", rows.tail(6).select("id", reason=pl.lit("stolen")))
    assert ignored(detector.train()) == {"reason"}
    assert detector.verdicts(rows.tail(6)).all()
    [usual] = rows.head(1).to_dicts()
    assert detector.scores([usual | {"rate": 0.5, "zip": 2130}]) == detector.scores([usual])

    live = {name.upper(): value for name, value in usual.items()} | {"BALANCE": 5.0, "ZIP": "new"}
    assert codes(detector.post("/score", [live])) == {"new_categories"}
    [shown] = [
        each for each in detector.get("/review", limit=500)["items"] if each["record_id"] == "0"
    ]
    assert shown["record"]["balance"] == 5
    detector.label("anomaly", "0")
    detector.post("/score", [usual | {"items": 900}])
    detector.train(activate="always")
    assert (
        detector.post("/score", [live], explain=True)["results"][0]["resembles"]
        == "labeled_anomaly"
    )
