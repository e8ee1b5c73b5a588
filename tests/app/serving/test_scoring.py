import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest

from models.checkpoint import archive
from tests.samples import Detector, codes, column, payments, refusal, trained_on_payments

USUAL = {
    "amount": 100.0,
    "items": 3,
    "balance": 1e6,
    "fee": 1e-3,
    "country": "DE",
    "new_card": False,
    "terminal": 7,
}


def test_known_kinds_of_anomaly_are_flagged_and_usual_records_are_not(fraud):
    assert fraud.verdicts(payments(200, seed=5, fraud=True)).mean() > 0.95
    assert fraud.verdicts(payments(2_000, seed=6)).mean() < 0.02


def test_a_score_does_not_depend_on_the_batch(fraud):
    record = payments(1, seed=7, fraud=True).to_dicts()
    alone = fraud.scores(record)[0]
    assert fraud.scores(payments(999, seed=8).to_dicts() + record)[-1] == pytest.approx(
        alone, abs=1e-6
    )
    assert fraud.scores(record * 1_000) == pytest.approx(alone, abs=1e-6)


def test_training_rows_get_the_scores_that_the_trainer_saw(fraud):
    archive = zipfile.ZipFile(io.BytesIO(fraud.request("GET", "/versions/1/checkpoint").content))
    assert archive.namelist() == ["manifest.json", "model.onnx"]
    probe = json.loads(archive.read("manifest.json"))["probe"]
    first_rows = payments(6_000).head(len(probe["scores"]))
    assert fraud.scores(first_rows) == pytest.approx(probe["scores"], abs=1e-6)


def test_column_order_case_and_extra_columns_change_nothing(fraud):
    turned = {name.upper(): value for name, value in reversed(USUAL.items())} | {"note": {"a": [1]}}
    assert fraud.scores([turned]) == fraud.scores([USUAL])


def test_a_misspelt_column_is_named(fraud):
    record = {("amout" if name == "amount" else name): value for name, value in USUAL.items()}
    assert "'amount'" in (detail := refusal(fraud.request("POST", "/score", json=[record])))
    assert "'amout'" in detail
    assert "Row 2 lacks the column 'amount'" in refusal(
        fraud.request("POST", "/score", json=[USUAL, record])
    )


def test_a_constant_column_that_moves_raises_the_score_and_is_the_reason(fraud):
    still, moved = fraud.post("/score", [USUAL, USUAL | {"terminal": 9}], explain=True)["results"]
    assert moved["score"] > still["score"]
    assert "resembles" not in still
    assert {name: each for name, each in moved["reasons"][0].items() if each} | {"share": 1} == {
        "column": "terminal",
        "value": 9,
        "share": 1,
        "usual_range": [7, 7],
    }


def test_a_record_unlike_everything_is_flagged_as_new(fraud):
    known = payments(1, seed=3, fraud=True).to_dicts()[0]
    novel, familiar = fraud.post("/score", [USUAL | {"balance": 5.0}, known], explain=True)[
        "results"
    ]
    assert (novel["is_anomaly"], novel["resembles"], novel["reasons"][0]["column"]) == (
        True,
        "new",
        "balance",
    )
    assert (familiar["is_anomaly"], familiar["resembles"]) == (True, "labeled_anomaly")


def test_extreme_records_still_rank(fraud):
    scores = fraud.scores([USUAL | {"amount": amount} for amount in (1e4, 1e8, 1e39, 1e140)])
    assert (np.diff(scores) > 0).all()
    assert scores.max() <= 1


def test_new_categories_nulls_and_namibia(fraud):
    countries = ["NA", None, "Atlantis"]
    assert np.isfinite(
        fraud.scores([USUAL | {"country": each, "amount": None} for each in countries])
    ).all()
    model = archive.load(fraud.request("GET", "/versions/1/checkpoint").content)
    country = next(
        each for each in model.manifest.features.encodings if each.column.name == "country"
    )
    assert sorted(country.categories) == ["de", "fr", "na", "us"]


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("NaN", 422),
        ('"NaN"', 200),
        ("1e999", 422),
        ("1e39", 200),
        ("-1.7e308", 200),
        ('"abc"', 422),
        ("[1]", 422),
    ],
)
def test_odd_numbers_are_handled_or_refused(fraud, written, status):
    body = json.dumps([USUAL]).replace("100.0", written)
    for query in ({}, {"explain": True}):
        reply = fraud.request(
            "POST",
            "/score",
            content=body,
            headers={"Content-Type": "application/json"},
            params=query,
        )
        assert reply.status_code == status, reply.text
    for route in ("", "/review", "/drift"):
        assert fraud.request("GET", route).status_code == 200


def test_threshold_rules(api):
    detector = trained_on_payments(api, rows=10_000)
    assert detector.get("/threshold")["rule"] == {"auto": True}
    value = detector.put_threshold(false_alarm_rate=0.005)["value"]
    assert 55 <= detector.verdicts(payments(20_000, seed=9)).sum() <= 160
    mixed = detector.verdicts(
        pl.concat([payments(700, seed=10), payments(300, seed=11, fraud=True)])
    )
    assert mixed[700:].all()
    detector.train(seed=1)
    assert detector.post("/score", [USUAL])["threshold"] == value
    detector.put_threshold(alert_rate=0.1)
    assert detector.verdicts(payments(5_000, seed=12)).mean() == pytest.approx(0.1, abs=0.025)
    detector.put_threshold(value=0)
    assert detector.verdicts([USUAL]).all()
    assert "exactly one" in refusal(
        detector.request("PUT", "/threshold", json={"auto": True, "value": 0.5})
    )


def test_an_empty_batch_gets_no_results(fraud):
    assert fraud.post("/score", {"records": []})["results"] == []
    assert fraud.post_text("/score", ",".join(USUAL)).json()["results"] == []


def test_scoring_before_the_first_version(api):
    assert "Train it" in refusal(Detector(api).request("POST", "/score", json=[USUAL]), 409)
    assert "'nobody'" in refusal(
        Detector(api, "nobody").request("POST", "/score", json=[USUAL]), 404
    )


def test_optional_columns_apply_at_once_and_ids_are_echoed(api):
    detector = Detector(api, id_column="id")
    detector.post("/records", payments(300).with_row_index("id"))
    detector.train()
    record = {name: value for name, value in USUAL.items() if name != "fee"}
    refusal(detector.request("POST", "/score", json=[record]))
    detector.patch(optional_columns=["fee"])
    assert detector.scores([record]) == detector.scores([record | {"fee": None}])
    assert detector.scores([record | {"FEE": 1}]) > detector.scores([record])
    ids = ["=HYPERLINK(1)", 12345678901234567890, "007"]
    sent = [USUAL | {"id": each} for each in ids]
    assert [each["record_id"] for each in detector.post("/score", sent)["results"]] == list(
        map(str, ids)
    )
    as_csv = detector.request("POST", "/score", json=sent, headers={"Accept": "text/csv"})
    assert as_csv.text.splitlines()[1].startswith("'=HYPERLINK(1),")


def test_csv_and_arrow_replies_hold_the_same_scores(fraud):
    records = payments(50, seed=13).to_dicts()
    expected = fraud.post("/score", records)
    for media_type, read in (
        ("text/csv", pl.read_csv),
        ("application/vnd.apache.arrow.stream", pl.read_ipc_stream),
    ):
        reply = fraud.request("POST", "/score", json=records, headers={"Accept": media_type})
        assert read(reply.content)["score"].to_list() == column(expected, "score").tolist()
        assert float(reply.headers["X-Threshold"]) == expected["threshold"]


def test_a_stray_cell_counts_as_a_gap_and_is_reported(fraud):
    reply = fraud.post("/score", [USUAL, USUAL | {"amount": "ERR"}, USUAL | {"amount": None}])
    assert codes(reply) == {"unreadable_cells"}
    assert reply["warnings"][0]["row"] == 2
    assert reply["results"][1] == reply["results"][2]


def test_a_broken_form_is_refused(fraud):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "multipart" in refusal(fraud.request("POST", "/score", content=b"junk", headers=headers))
