"""Incidents through changes that last, stops, newcomers and silence."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.service import eventually
from tests.samples import START, Detector, at, column, refusal

DAY = 1_440


def points(values, first=0, **others):
    times = [at(first + each) for each in range(len(values))]
    return pl.DataFrame({"timestamp": times, "level": values, **others})


def steady(count, level=100, seed=0):
    return np.random.default_rng(seed).normal(level, 2, count)


def trained(api, history, **settings):
    detector = Detector(api, kind="timeseries", **settings)
    detector.post("/records", history)
    detector.train()
    return detector


def incidents(detector, **filters):
    return sorted(detector.get("/incidents", **filters)["items"], key=lambda each: each["start"])


def test_a_drop_in_cyclic_traffic_is_one_incident_with_its_expected_range(api):
    usual = 1_000 - 600 * np.cos(2 * np.pi * np.arange(6 * DAY) / DAY)
    traffic, first = np.random.default_rng(0).poisson(usual) * 1.0, 5 * DAY + 600
    traffic[first : first + 300] *= 0.4
    detector = trained(api, points(traffic[: 5 * DAY]))
    assert detector.get("/threshold")["value"] <= 0.75
    reply = detector.post("/stream", points(traffic)[5 * DAY :], explain=True)
    [incident] = incidents(detector)
    assert (incident["kind"], incident["start"]) == ("anomaly", at(first))
    assert at(first + 299) <= incident["end"] <= at(first + 320)
    [reason] = reply["results"][720]["reasons"]
    assert [reason[each] for each in ("low", "expected", "high")] == pytest.approx(
        [1_500, 1_600, 1_700], rel=0.03
    )
    assert reason["summary"].endswith("{low:,.0f} to {high:,.0f} at this time".format(**reason))


def test_a_lasting_fault_is_one_incident_until_it_changes_or_is_accepted(each_api):
    detector = trained(each_api, points(steady(2_000)))
    values = np.r_[steady(100, seed=1), steady(1_500, 130, seed=2), steady(300, 170, seed=3)]
    for part in points(values, 2_000).iter_slices(250):
        detector.post("/stream", part)
    first, second = incidents(detector)
    assert [(each["start"], each["status"]) for each in (first, second)] == [
        (at(2_100), "closed"),
        (at(3_600), "open"),
    ]
    detector.train(activate="always")
    assert detector.verdicts(points(steady(50, 170, seed=4), 3_900), "/stream").all()

    for each in (first, second):
        detector.post(f"/incidents/{each['id']}/label", {"label": "normal"})
    detector.train(activate="always")
    assert not detector.verdicts(points(steady(300, 170, seed=5), 3_950), "/stream").any()
    for level in (175, 270, 110):
        assert detector.verdicts(points(steady(100, level, seed=6), 5_000))[50:].all()


def test_history_that_ends_on_a_new_level_says_so(api):
    detector = Detector(api, kind="timeseries")
    detector.post("/records", points(np.r_[steady(2_000), steady(2_000, 130, seed=1)]))
    [notice] = [each for each in detector.train()["warnings"] if each["code"] == "new_level"]
    assert "2024-03-02 09:20" in notice["detail"]


def test_a_planned_stop_is_no_context_for_the_points_after_it(api):
    detector = trained(api, points(steady(2_000)))
    detector.post("/downtime", {"start": at(2_050), "end": at(2_209)})
    values = np.r_[steady(60, seed=1), np.zeros(120), steady(200, seed=2)]
    for part in points(values, 2_000).iter_slices(35):
        detector.post("/stream", part)
    assert incidents(detector) == []


def test_a_newcomer_keeps_the_baseline_of_its_first_points(each_api):
    detector = trained(each_api, points(steady(1_000), machine="a"), series_column="machine")
    values = np.r_[steady(600, 500, seed=1), steady(400, 530, seed=2)]
    new = points(values, machine="b")
    streamed = np.concatenate([detector.scores(part, "/stream") for part in new.iter_slices(37)])
    reply = detector.post("/score", new)
    np.testing.assert_allclose(streamed, column(reply, "score"), atol=1e-5)
    assert column(reply, "is_anomaly")[8:].tolist() == [0] * 592 + [1] * 400


def test_a_budget_of_incidents_sets_the_threshold(api):
    detector = trained(api, points(steady(7 * DAY)))
    detector.put_threshold(incidents_per_week=20)
    detector.post("/stream", points(steady(7 * DAY, seed=1), 7 * DAY))
    assert 10 <= len(incidents(detector, limit=100)) <= 40


def test_a_category_in_a_review_item_shows_its_value(api):
    mode = np.random.default_rng(0).choice(["Auto", "Manual"], 1_000).astype(object)
    mode[500:503] = "Tripped"
    detector = trained(api, points(steady(1_000), mode=mode.tolist()))
    first = detector.get("/review")["items"][0]
    assert (first["reasons"][0]["column"], first["reasons"][0]["value"].lower()) == (
        "mode",
        "tripped",
    )


def test_a_sensor_that_stays_null_is_silent_until_it_returns(each_api):
    detector = trained(each_api, points(steady(1_000), other=steady(1_000, seed=1)))
    later = points(steady(400, seed=2), 1_000, other=steady(400, seed=3))
    later = later.with_columns(pl.when(~pl.int_range(400).is_between(50, 349)).then("other"))
    detector.post("/stream", later[:55])
    assert incidents(detector) == []
    for part in later[55:300].iter_slices(40):
        detector.post("/stream", part)
    [silence] = incidents(detector, kind="silence", status="open")
    assert (silence["start"], silence["sensors"]) == (at(1_050), ["other"])
    refusal(
        detector.request("POST", f"/incidents/{silence['id']}/label", json={"label": "normal"}), 409
    )
    detector.post("/stream", later[300:])
    [silence] = incidents(detector)
    assert (silence["status"], silence["end"]) == ("closed", at(1_349))


def test_a_live_series_falls_silent_and_an_old_one_does_not(each_api):
    def ticks(machine, last, count):
        times = [(last - timedelta(seconds=0.2 * each)).isoformat() for each in range(count)]
        return pl.DataFrame({"timestamp": times, "level": steady(count), "machine": machine})

    detector = trained(each_api, ticks("live", START, 300), series_column="machine")
    detector.post("/stream", ticks("replayed", START, 20))
    detector.post("/stream", ticks("live", datetime.now(UTC), 1))
    sent = time.monotonic()
    [silence] = eventually(lambda: incidents(detector, kind="silence"))
    assert time.monotonic() - sent > 1.5
    assert (silence["series"], silence["status"]) == ("live", "open")
    detector.post("/stream", ticks("live", datetime.now(UTC), 1))
    assert incidents(detector, kind="silence")[0]["status"] == "closed"
