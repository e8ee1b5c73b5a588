import polars as pl
import pytest
from playwright.sync_api import expect

from tests.samples import Detector, payments


def labels_of(detector):
    return {each["record_id"]: each["label"] for each in detector.get("/labels")["items"]}


def create_and_train(user):
    records = pl.concat([payments(500), payments(12, seed=1, fraud=True)])
    detector = user.drop_new(records.write_csv())
    user.click("Create detector")
    expect(user.card("Data quality")).to_contain_text("terminal")

    user.choose("Type of items", "Category")
    user.choose("Role of terminal", "Ignore")
    user.choose("Role of balance", "Ignore")
    expect(user.stat("Ignored columns")).to_have_text("2")
    assert detector.types()["items"] == ("category", "feature")

    user.click("Looks right, train")
    expect(user.field("Training progress")).to_be_visible()
    user.page.get_by_role("link", name="Review what it found").click(timeout=120_000)
    return detector


def review_a_round(user, detector):
    queue = detector.get("/review", limit=20)["items"]
    truth = {
        each["record_id"]: "anomaly" if float(each["record"]["amount"]) > 250 else "normal"
        for each in queue
    }
    first = f"Record {queue[0]['record_id']}"
    user.sees(first)
    expect(user.page.locator(".reasons")).to_contain_text(queue[0]["reasons"][0]["column"])

    user.page.keyboard.press("a")
    user.sees("1 labeled as anomalous")
    user.page.keyboard.press("u")
    user.sees("0 labeled as anomalous")
    user.sees(first)

    # At full speed: a slip that is undone, a verdict on all but the last, and a skip.
    truth.popitem()
    user.page.keyboard.type("nu" + "".join(label[0] for label in truth.values()) + "s")
    expect(user.button("Retrain with these labels")).to_be_enabled()
    assert labels_of(detector) == truth


def drag_the_threshold(user, detector):
    user.go_to("Threshold")
    before = user.stat("Alert rate").inner_text()
    user.drag(user.page.get_by_role("slider"), 0.6, 0.2)
    expect(user.stat("Alert rate")).not_to_have_text(before)
    expect(user.stat("Estimated recall")).to_contain_text("%")
    assert detector.get("/threshold")["rule"] == {"auto": True}

    user.click("Apply threshold")
    expect(user.field("Set the threshold by")).to_have_value("value")
    assert detector.get("/threshold")["value"] == pytest.approx(0.2, abs=0.005)

    user.choose("Set the threshold by", "An alert budget")
    user.fill({"Percent flagged": "5"})
    user.click("Apply rule")
    expect(user.stat("Threshold")).not_to_contain_text("0.20")
    assert detector.get("/threshold")["rule"] == {"alert_rate": 0.05}


def test_an_analyst_gets_from_a_file_to_a_tuned_detector_and_rolls_back(analyst):
    detector = create_and_train(analyst)
    review_a_round(analyst, detector)
    analyst.click("Retrain with these labels")
    analyst.sees("Version 2 was trained and activated")
    analyst.sees("0 of 20")
    drag_the_threshold(analyst, detector)

    analyst.go_to("Labels")
    assert pl.read_csv(analyst.download("Export CSV")).height == 19

    analyst.go_to("Versions")
    expect(analyst.row("AUC-PR")).to_contain_text("Too few labels")
    analyst.click("Roll back")
    expect(analyst.row("Version 1", analyst.card("Versions"))).to_contain_text("Active")
    assert detector.get()["active_version"] == 1

    analyst.go_to("Audit trail")
    expect(analyst.row("version: 1 · previous: 2")).to_contain_text("night shift")

    analyst.go_to("Overview")
    analyst.drop(payments(200, seed=2).with_columns(country=pl.lit("JP")).write_csv())
    assert pl.read_csv(analyst.download("Score and download"))["score"].count() == 200
    analyst.go_to("Drift")
    expect(analyst.row("JP")).to_contain_text("Drifted")


def test_a_label_that_was_not_saved_says_so_and_the_next_round_passes_skips(analyst, api):
    analyst.expected_refusals = [503]
    detector = Detector(api)
    detector.post("/records", payments(500))
    detector.train()
    queue = [each["record_id"] for each in detector.get("/review", limit=21)["items"]]
    analyst.visit(detector, "review")
    analyst.sees(f"Record {queue[0]}")

    outage = {"status": 503, "json": {"detail": "The database is unavailable."}}
    analyst.page.route("**/labels", lambda route: route.fulfill(**outage))
    analyst.page.keyboard.press("a")
    expect(analyst.page.get_by_role("alert")).to_contain_text("The database is unavailable.")
    expect(analyst.card("This round")).to_contain_text("Not saved")

    analyst.page.keyboard.type("s" * 19)
    analyst.click("Review more")
    analyst.sees(f"Record {queue[20]}")
