import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.samples import Detector, codes, payments, refusal, sensors


def counts(detector):
    found = detector.get()["counts"]
    return found["records"], found["anomalies"], found["normal"]


def test_detectors_are_created_listed_in_pages_and_deleted(each_api):
    made = [Detector(each_api) for _ in range(3)]
    refusal(each_api.http.post("/v1/detectors", json={"name": made[0].name}), 409)
    assert "name" in refusal(each_api.http.post("/v1/detectors", json={"name": "a/b"}))
    names, cursor = [], None
    while (page := each_api.get("/detectors", limit=2, cursor=cursor)) and (
        names := names + [each["name"] for each in page["items"]]
    ):
        if not (cursor := page["next_cursor"]):
            break
    assert len(names) == len(set(names))
    assert {each.name for each in made} <= set(names)
    made[0].post("/anomalies", payments(3))
    assert made[0].request("DELETE").status_code == 204
    refusal(made[0].request("GET"), 404)


def test_the_label_column_is_read_remembered_and_never_a_feature(each_api):
    detector = Detector(each_api)
    text = "x,Fraud\n1.5,1\n2.5, YES \n3.5,Anomaly\n4.5,normal\n5.5,0\n6.5,\n7.5,False\n8.5,1.0\n"
    assert detector.post_text("/records", text, label_column="fraud").status_code == 201
    assert counts(detector) == (8, 4, 1)
    detector.post_text("/records", "x,fraud\n9.5,true\n10.5,0\n", zeros="normal")
    assert counts(detector) == (10, 5, 2)
    assert detector.types()["Fraud"][1] == "label"
    assert "Row 2, column 'Fraud': 'maybe'" in refusal(
        detector.post_text("/records", "x,Fraud\n1,1\n2,maybe\n")
    )
    assert counts(detector) == (10, 5, 2)
    detector.patch(label_column=None)
    assert counts(detector) == (10, 0, 0)
    detector.patch(label_column="Fraud")
    assert counts(detector) == (10, 5, 2)


def test_a_repeated_id_replaces_its_record_and_keeps_its_label(each_api):
    detector = Detector(each_api, id_column="id")
    detector.post("/records", [{"id": 7, "x": 1.5}, {"id": 8, "x": 2.5}])
    assert (
        detector.label("anomaly", "7").items() >= {"anomaly": 1, "normal": 0, "cleared": 0}.items()
    )
    detector.post_text("/records", "id,x\n7,9.5\n9,3.5\n")
    assert counts(detector) == (3, 1, 0)
    detector.label("normal", 7)
    assert counts(detector) == (3, 0, 1)
    assert [
        (each["record_id"], each["label"], each["author"])
        for each in detector.get("/labels")["items"]
    ] == [("7", "normal", "admin")]
    assert detector.request("GET", "/labels", headers={"Accept": "text/csv"}).text.startswith(
        "record_id,label,author,created_at\n7,normal,admin,"
    )
    detector.label(None, "7")
    assert detector.get("/labels")["items"] == []
    wrong = {"labels": [{"record_id": each, "label": "anomaly"} for each in ("8", "nope")]}
    detail = refusal(detector.request("POST", "/labels", json=wrong))
    assert "'nope'" in detail
    assert "anomalies" in detail
    assert counts(detector) == (3, 0, 0)


def test_a_wrong_upload_is_taken_back_with_its_labels_and_columns(each_api):
    detector = Detector(each_api)
    detector.post("/records", payments(30))
    wrong = detector.post("/anomalies", [{"other": 1}])
    assert "absent_columns" in codes(wrong)
    assert detector.request("DELETE", f"/uploads/{wrong['upload_id']}").status_code == 204
    assert counts(detector) == (30, 0, 0)
    assert "other" not in detector.types()


def test_a_retry_adds_nothing_twice(each_api):
    detector, rows = Detector(each_api), payments(200).to_dicts()

    def send(body):
        return detector.request("POST", "/records", json=body, headers={"Idempotency-Key": "k1"})

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, [rows] * 4))
    assert {(each.status_code, each.json()["upload_id"]) for each in replies} == {
        (201, replies[0].json()["upload_id"])
    }
    assert counts(detector)[0] == 200
    assert "different upload" in refusal(send(rows[:5]), 409)


def test_the_quality_report(api):
    detector = Detector(api, ignore_columns=["fee"])
    rows = pl.concat([payments(60), payments(60).head(2)]).with_columns(
        pl.col("items").replace(1, None)
    )
    expected = {
        "gaps": {"items": rows["items"].null_count()},
        "constant_columns": ["terminal"],
        "ignored_columns": ["fee"],
        "duplicate_rows": 2,
    }
    assert detector.post("/records", rows)["quality"] == expected
    assert detector.get()["quality"] == expected


def test_types_and_roles_are_corrected_without_uploading_again(each_api):
    detector = Detector(each_api)
    rows = payments(60).with_columns(
        ref=pl.format("r{}", pl.int_range(60)), bad=pl.int_range(60) < 2
    )
    upload = detector.post("/records", rows)["upload_id"]
    detector.label("normal", f"{upload}-60")
    detector.patch(id_column="ref", label_column="bad", column_types={"items": "category"})
    assert [detector.types()[each] for each in ("ref", "bad", "items")] == [
        ("text", "id"),
        ("boolean", "label"),
        ("category", "feature"),
    ]
    assert {each["record_id"]: each["label"] for each in detector.get("/labels")["items"]} == {
        "r0": "anomaly",
        "r1": "anomaly",
        "r59": "normal",
    }
    assert "column 'country'" in refusal(
        detector.request("PATCH", json={"column_types": {"country": "number"}})
    )
    assert "be lost" in refusal(detector.request("PATCH", json={"id_column": "country"}))
    assert codes(detector.patch(ignore_columns=["nope"])) == {"unknown_columns"}
    detector.patch(label_column="new_card")
    assert detector.types()["bad"][1] == "ignored"
    # The last row was labeled after its upload, so the new column does not overrule that.
    assert counts(detector)[1] == rows["new_card"][:-1].sum()


def test_what_has_no_effect_or_replaces_rows_is_reported(api):
    detector = Detector(api, id_column="id")
    assert codes(detector.post_text("/records", "id,x\n1,1\n,\n2,2\n", label="x").json()) == {
        "unknown_options",
        "blank_rows",
    }
    assert codes(detector.post_text("/records", "id,x\n2,5\n").json()) == {"replaced_rows"}


def test_the_schema_is_settled_once(api):
    detector = Detector(api)
    text = "amount;zip\n" + "".join(f"{1000 + row},5;0{1000 + row % 3}\n" for row in range(60))
    detector.post_text("/records", text)
    assert detector.post_text("/records", "amount;zip\n1,201;98101\n").status_code == 201
    assert "two numbers" in refusal(detector.post_text("/records", "amount;zip\n1,201;1\n2.5;1\n"))
    assert detector.types() == {"amount": ("number", "feature"), "zip": ("category", "feature")}


@pytest.mark.parametrize(
    ("content", "media_type", "status", "named"),
    [
        (b"x\n" + b"1\n" * 9_000_000, "text/csv", 413, "16 MiB"),
        (gzip.compress(b"x\n" + b"1\n" * 9_000_000), "text/csv", 413, "unpacks"),
        (",".join(f"c{each}" for each in range(5_001)), "text/csv", 413, "5,000"),
        ('[{"x":' + "[" * 17 + "]" * 17 + "}]", "application/json", 422, "nested"),
        ('[{"x":' + "[" * 100_000 + "}]", "application/json", 422, "nested"),
        ("x\n1", "application/pdf", 415, "text/csv"),
        ("", "text/csv", 422, "empty"),
        ("x,y\n", "text/csv", 422, "no rows"),
        ('{"x": 1}', "application/json", 422, "records"),
        ("[{}, {}]", "application/json", 422, "no columns"),
        ("PAR1", "application/vnd.apache.parquet", 422, "Parquet"),
        ("ARROW1", "application/vnd.apache.arrow.stream", 422, "Arrow"),
        (gzip.compress(b"x\n1\n")[:-6], "text/csv", 422, "gzip"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_past_a_limit_or_no_table_is_refused(api, content, media_type, status, named):
    detector = Detector(api)
    assert named in refusal(
        detector.request("POST", "/records", content=content, headers={"Content-Type": media_type}),
        status,
    )
    assert detector.get("/uploads")["items"] == []


def test_a_body_of_unstated_length_is_limited_too(api):
    blocks = (b"1\n" * 500_000 for _ in range(20))
    refusal(
        Detector(api).request(
            "POST", "/records", content=blocks, headers={"Content-Type": "text/csv"}
        ),
        413,
    )


def test_brackets_and_quotes_in_text_are_no_nesting(api):
    nested = json.loads("[" * 16 + "]" * 16)
    records = [{"x": 1.5, "text": '\\"' + "[{" * 50 + "\\", "deep": nested}]
    assert [
        Detector(api).post("/records", body)["rows"] for body in (records, {"records": records})
    ] == [1, 1]


def test_a_preview_names_the_columns_of_any_format_and_guesses_their_roles(api):
    def preview(name, content):
        return api.send("POST", "/preview", files={"file": (name, content)}).json()

    readings = sensors(0, 5_000).with_columns(Machine=pl.lit("Côte"))
    cut_short = ("Title\n\n" + readings.write_csv(separator=";")).encode("cp1252")[: 256 << 10]
    assert preview("a.csv", cut_short) == {
        "columns": readings.columns,
        "kind": "timeseries",
        "settings": {"series_column": "Machine", "timestamp_column": "timestamp"},
    }
    payments(9).with_row_index("id").with_columns(is_fraud=0).write_excel(book := io.BytesIO())
    guessed = preview("a.xlsx", book.getvalue())
    assert guessed["kind"] == "tabular"
    assert guessed["settings"] == {"id_column": "id", "label_column": "is_fraud"}


@pytest.mark.parametrize("name", ["", "*", "^a.*$"])
def test_a_column_with_an_odd_name_is_stored_and_learned_from(api, name):
    detector = Detector(api)
    detector.post("/records", [{name: row % 7, "a": row % 5} for row in range(100)])
    detector.patch(decimal=".")
    detector.train()
    usual, far = detector.scores([{name: 3, "a": 2}, {name: 300, "a": 2}])
    assert usual < 0.5 < far
