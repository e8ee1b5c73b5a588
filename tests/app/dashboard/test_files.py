import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.samples import Detector, payments, sensors

MARKUP = "<img src=x class=planted>"


@pytest.mark.parametrize("role", ["analyst", "admin"])
def test_a_refused_file_is_settled_and_sent_again(request, role):
    user = request.getfixturevalue(role)
    user.expected_refusals = [422, 422, 422]
    text = "Zeit;Wärme\n01/03/2024 10:00;1,5\n01/03/2024 10:01;2,5\n"
    detector = user.drop_new(text.encode("cp1252"))
    user.choose("The file holds", "Readings over time")
    user.fill({"Timestamp column": "time"})
    for complaint, answer in [
        ("name its charset", {"Charset": "windows-1252"}),
        ("only 'Zeit', 'Wärme'", {"Timestamp column": "Zeit"}),
        ("two dates", {"Date format": "%d/%m/%Y", "Time zone": "Europe/Berlin"}),
    ]:
        user.click("Create detector")
        expect(user.page.get_by_role("alert")).to_contain_text(complaint)
        user.fill(answer)
    user.click("Create detector")
    user.sees("Time series · 2 points")
    assert detector.get("/series")["items"][0]["start"] == "2024-03-01T09:00:00Z"


def test_known_anomalies_are_added_and_taken_back(analyst, api):
    detector = Detector(api)
    detector.post("/records", payments(100))
    analyst.visit(detector, "data")
    analyst.drop(payments(5, fraud=True).write_csv())
    analyst.choose("The file holds", "Known anomalies only")
    analyst.click("Upload")
    analyst.sees("105 records · 5 labeled")
    analyst.confirm("Take back", analyst.row("Known anomalies"))
    analyst.sees("100 records · 0 labeled")


def test_a_refused_correction_is_explained_and_undone(analyst, api):
    analyst.expected_refusals = [422]
    detector = Detector(api)
    detector.post("/records", payments(100))
    analyst.visit(detector, "data")
    analyst.choose("Role of country", "Label")
    analyst.sees("column 'country'")
    expect(analyst.field("Role of country")).to_have_value("feature")


def test_a_wide_table_is_shown_a_page_at_a_time(analyst, api):
    detector = Detector(api)
    api.post_frame(f"{detector.path}/records", pl.DataFrame(np.eye(3, 300)))
    analyst.visit(detector, "data")
    analyst.sees("1 to 15 of 300")
    analyst.fill({"Find a column": "column_299"})
    expect(analyst.card("Columns").get_by_role("row")).to_have_count(2)


def test_markup_in_users_text_stays_text(visitor, api):
    visitor.sign_in(api.post("/keys", {"name": MARKUP, "role": "admin"})["key"])
    sensor = f"{MARKUP} sensor"
    readings = sensors(0, 600).select("timestamp", "sensor_0", machine=pl.lit(MARKUP))
    readings = readings.rename({"sensor_0": sensor})
    detector = visitor.drop_new(readings.write_csv(float_precision=2))
    visitor.click("Create detector")
    visitor.sees("Stored 600 rows")
    detector.train()
    span = {"series": MARKUP, "start": readings["timestamp"][0], "end": readings["timestamp"][9]}
    detector.post("/labels", {"labels": [span | {"label": "normal"}]})
    detector.post("/downtime", span | {"note": MARKUP})
    detector.post("/score", readings)
    visitor.page.reload()

    for section, place in [
        ("Data", "td"),
        ("Review", ".queue"),
        ("Chart", ".lane"),
        ("Incidents", "td"),
        ("Labels", "td a"),
        ("Drift", ".meter, td strong"),
        ("Audit trail", "td .muted"),
        ("Keys", "td strong"),
    ]:
        visitor.go_to(section)
        expect(visitor.link(section)).to_have_attribute("aria-current", "page")
        expect(visitor.page.locator(place).filter(has_text=MARKUP).first).to_be_visible()
        expect(visitor.page.locator(".planted")).to_have_count(0)


def test_markup_in_a_record_or_a_refusal_stays_text(analyst, api):
    analyst.expected_refusals = [422]
    detector = Detector(api)
    records = payments(100).with_columns(pl.lit(MARKUP).alias(f"{MARKUP} note"))
    detector.post("/records", records)
    detector.train()
    analyst.visit(detector, "review")
    expect(analyst.page.get_by_role("definition").filter(has_text=MARKUP)).to_be_visible()

    analyst.go_to("Data")
    analyst.drop(records.write_csv(), f"{MARKUP}.csv")
    analyst.fill({"Label column": f"{MARKUP} note"})
    analyst.click("Upload")
    expect(analyst.page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(analyst.page.locator(".planted")).to_have_count(0)
