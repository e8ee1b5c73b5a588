import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.samples import START, at, sensors, shifted


def minutes_of(span):
    ends = (datetime.fromisoformat(span[end]) for end in ("start", "end"))
    return [(end - START) / timedelta(minutes=1) for end in ends]


def zoom_and_label(user, detector):
    user.go_to("Chart")
    charts = user.page.get_by_role("img", name="Chart of")
    expect(charts).to_have_count(4)
    user.choose("Add a sensor", "sensor_9")
    user.click("Hide sensor_1")
    expect(user.field("Chart of sensor_9")).to_be_visible()

    lane = user.field("Chart of sensor_0").locator(".u-over")
    user.drag(lane, 0.4, 0.6)
    with user.page.expect_response(re.compile("/plot.*start=")) as zoomed:
        user.click("Zoom")
    assert zoomed.value.json()["points"] == pytest.approx(300, abs=5)
    expect(user.page.locator(".lanes")).to_have_attribute("aria-busy", "false")

    user.drag(lane, 100 / 300, 140 / 300)
    user.click("Anomaly")
    user.sees("Labeled as an anomaly")
    [label] = detector.get("/labels")["items"]
    assert minutes_of(label) == pytest.approx([700, 740], abs=4)

    user.page.go_back()
    expect(user.button("Show all")).to_be_disabled()


def test_an_engineer_labels_on_the_chart_trains_and_judges_an_incident(analyst):
    history = shifted(sensors(0, 1_500), "sensor_0", 700, 740, 4)
    detector = analyst.drop_new(history.write_csv(float_precision=2))
    expect(analyst.field("Timestamp column")).to_have_value("timestamp")
    analyst.click("Create detector")
    zoom_and_label(analyst, detector)

    analyst.click("Train")
    analyst.sees("Version 1 was trained and activated")
    expect(analyst.field("Chart of Score")).to_be_visible()

    detector.post("/stream", shifted(sensors(1_500, 1_800), "sensor_3", 100, 140, 10))
    analyst.go_to("Review")
    expect(analyst.page.locator(".reasons")).to_contain_text("sensor_3")
    expect(analyst.field("Chart of sensor_3")).to_be_visible()

    analyst.go_to("Incidents")
    incident = analyst.row("2024-03-02 02:4")
    analyst.click("Anomaly", incident)
    expect(analyst.button("Clear", incident)).to_be_visible()
    assert "anomaly" in [each["label"] for each in detector.get("/incidents")["items"]]

    analyst.fill({"From (UTC)": at(100)[:16], "To (UTC)": at(160)[:16], "Note": "Seal change"})
    analyst.click("Add downtime")
    expect(analyst.row("Seal change")).to_contain_text("2024-03-01 01:40 to 02:40")
    assert minutes_of(detector.get("/downtime")["items"][0]) == [100, 160]
    analyst.click("Remove")
    expect(analyst.row("Seal change")).to_have_count(0)

    incident.get_by_role("link").click()
    expect(analyst.field("Chart of sensor_3")).to_be_visible()
    expect(analyst.button("Show all")).to_be_enabled()
