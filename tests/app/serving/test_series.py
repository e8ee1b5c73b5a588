import numpy as np
import polars as pl
import pytest

from tests.samples import (
    SENSORS,
    Detector,
    at,
    codes,
    column,
    refusal,
    sensors,
    shifted,
    trained_on_sensors,
)


@pytest.fixture(scope="module")
def plant(api):
    """One machine runs hotter, and one reports hourly. Tests stream only to series of their own."""
    detector = Detector(api, kind="timeseries", series_column="machine")
    hot = sensors(0, 1_000, seed=1).with_columns(pl.col(SENSORS) + 5, machine=pl.lit("hot"))
    hourly = of("hourly", sensors(0, 12_000).gather_every(60))
    detector.post("/records", pl.concat([of("cool", sensors(0, 1_000)), hot, hourly]))
    detector.train()
    return detector


def of(machine, points):
    return points.with_columns(machine=pl.lit(machine))


def test_later_points_do_not_change_earlier_scores(plant):
    points = of("cool", shifted(sensors(2_000, 2_300), "sensor_3", 249, 250, 30))
    short, whole = plant.post("/score", points.head(200)), plant.post("/score", points)
    np.testing.assert_allclose(column(whole, "score")[:200], column(short, "score"), atol=1e-6)
    assert whole["results"][249]["is_anomaly"]
    assert whole["results"][0].items() >= {"is_anomaly": False, "timestamp": at(2_000)}.items()
    assert codes(whole) == set()
    assert plant.get("/versions/1")["context_points"] <= 400


def test_order_and_interleaving_change_nothing(plant):
    cool, hot = of("cool", sensors(2_000, 2_100)), of("hot", sensors(2_000, 2_100, seed=1))
    expected = np.r_[plant.scores(cool), plant.scores(hot)]
    order = np.random.default_rng(0).permutation(200)
    np.testing.assert_allclose(
        plant.scores(pl.concat([cool, hot])[order]), expected[order], atol=1e-6
    )
    np.testing.assert_allclose(plant.scores(cool.reverse()), expected[:100][::-1], atol=1e-6)


def test_a_spike_is_flagged_beside_a_dead_sensor(plant):
    points = of("cool", shifted(sensors(2_000, 2_100), "sensor_3", 99, 100, 10)).with_columns(
        sensor_5=None
    )
    last = plant.post("/score", points, explain=True)["results"][-1]
    assert (last["is_anomaly"], last["reasons"][0]["column"]) == (True, "sensor_3")


def test_no_window_crosses_a_long_gap(plant):
    after = of("cool", sensors(3_000, 3_060))
    both = plant.scores(pl.concat([of("cool", sensors(2_000, 2_060)), after]))
    np.testing.assert_allclose(both[60:], plant.scores(after), atol=1e-6)


def test_another_pace_and_an_unseen_series_are_named(plant):
    slow = of("slow", sensors(2_000, 2_300).gather_every(30))
    reply = plant.post("/score", slow)
    assert {"rate_mismatch", "unseen_series", "too_little_context"} == codes(reply)
    assert any("every 30 minutes" in each["detail"] for each in reply["warnings"])
    plant.post("/stream", slow[0])
    assert "rate_mismatch" in codes(plant.post("/stream", slow[1]))


def test_an_empty_batch_gets_no_results(plant):
    assert [plant.post(route, [])["results"] for route in ("/score", "/stream")] == [[], []]


def test_far_future_points_are_refused(plant):
    point = of("early", sensors(0, 1)).with_columns(timestamp=pl.lit("2200-01-01T00:00:00Z"))
    assert "future" in refusal(plant.request("POST", "/stream", json=point.to_dicts()))


def test_the_night_the_clocks_change_has_two_half_past_twos(api):
    detector = Detector(api, kind="timeseries")
    detector.post(
        "/records",
        [{"timestamp": f"2024-10-27T02:30{zone}", "x": 1.5} for zone in ("+02:00", "+01:00")],
    )
    assert detector.get()["counts"]["records"] == 2


def test_machines_that_share_timestamps_need_a_series_column(api):
    both = pl.concat([sensors(0, 50), sensors(0, 50, seed=1)]).to_dicts()
    detector = Detector(api, kind="timeseries")
    assert "series_column" in refusal(detector.request("POST", "/records", json=both))
    detector.post("/records", both[:50])
    assert "series_column" in refusal(detector.request("POST", "/records", json=both[50:]))
    assert codes(detector.post("/records", both[:50])) == {"replaced_rows"}


def test_local_times_follow_the_zone_even_one_point_at_a_time(api):
    detector = Detector(api, kind="timeseries")
    detector.post("/anomalies", [{"timestamp": "2024-10-27 01:00", "x": 1.5}])
    detector.patch(timezone="Europe/Berlin")
    assert detector.get("/labels")["items"][0]["start"] == "2024-10-26T23:00:00Z"
    for clock, state in zip(
        ("02:00", "02:30", "02:00", "02:30", "03:00"), ["off", *["idle"] * 4], strict=True
    ):
        detector.post("/stream", [{"timestamp": f"2024-10-27 {clock}", "x": 1.5, "state": state}])
    assert detector.get()["counts"]["records"] == 6
    assert detector.types()["state"] == ("category", "feature")


def test_each_series_keeps_its_own_pace(plant):
    reply = plant.post("/score", of("hourly", sensors(60_000, 61_800).gather_every(60)))
    assert codes(reply) == set()
    assert reply["results"][-1]["score"] is not None


def test_a_stray_point_ahead_silences_nothing_and_spelling_does_not_matter(plant):
    points = of("ahead", shifted(sensors(2_000, 2_700), "sensor_3", 50, 60, 30))
    plant.post("/stream", pl.concat([points[:50], points[-1]]))
    shouted = points[50:60].rename(str.upper)
    scores = [plant.scores(shouted[row], "/stream")[0] for row in range(10)]
    np.testing.assert_allclose(scores, plant.scores(points[:60])[50:], atol=1e-5)
    [incident] = [each for each in plant.get("/incidents")["items"] if each["series"] == "ahead"]
    assert (incident["status"], incident["end"]) == ("open", at(2_059))
    plant.post(f"/incidents/{incident['id']}/label", {"label": "normal"})
    plant.post("/stream", shifted(points[60], "sensor_4", 0, 1, 30))
    assert (
        plant.get("/incidents")["items"][0].items() >= {"end": at(2_060), "label": "normal"}.items()
    )


def test_points_streamed_before_the_first_version_are_trained_on(each_api):
    detector = Detector(each_api, kind="timeseries")
    reply = detector.post("/stream", sensors(0, 400))
    assert (
        reply["version"],
        reply["results"][-1]["score"],
        reply["results"][-1]["is_anomaly"],
    ) == (None, None, None)
    assert "repeated_points" in codes(detector.post("/stream", sensors(399, 401)))
    detector.train()
    assert detector.get("/versions/1")["report"]["records"] == 401
    assert np.isfinite(detector.scores(sensors(401, 402), "/stream")).all()


def test_a_stream_continues_the_history_across_processes(each_service):
    detector = trained_on_sensors(each_service.apis[0])
    expected = detector.scores(sensors(1_000, 1_610))[500:]
    streamed = list(detector.scores(sensors(1_500, 1_590), "/stream"))
    twin = Detector(each_service.serve("--no-trainer"), detector.name)
    for minute in range(1_590, 1_600):
        streamed += list(
            (twin if minute % 3 else detector).scores(sensors(minute, minute + 1), "/stream")
        )
    each_service.processes[-1].terminate()
    np.testing.assert_allclose(streamed, expected[:100], atol=1e-5)

    replies = [
        detector.post("/stream", sensors(minute, minute + 1))
        for minute in (1_600, 1_602, 1_601, 1_602, 1_603)
    ]
    assert [codes(each) for each in replies] == [
        set(),
        set(),
        {"late_points"},
        {"repeated_points"},
        set(),
    ]
    assert detector.get()["counts"]["records"] == 1_604
    np.testing.assert_allclose(
        [column(replies[each], "score")[0] for each in (2, 4)], expected[[101, 103]], atol=1e-5
    )

    plot = detector.get("/plot", buckets=100)
    assert (plot["points"], len(plot["labeled_anomaly"]), list(plot["channels"])) == (
        1_604,
        1,
        SENSORS,
    )
    assert detector.get("/series")["items"] == [
        {"series": None, "start": at(0), "end": at(1_603), "points": 1_604}
    ]
    miss = {"labels": [{"start": at(9_000), "end": at(9_001), "label": "anomaly"}]}
    assert at(9_000) in refusal(detector.request("POST", "/labels", json=miss))


def test_a_lasting_fault_stays_flagged_after_retraining_on_it(api):
    detector = trained_on_sensors(api)
    climb = pl.Series(np.minimum(np.arange(2_600) / 500, 1) * 15)
    hot = sensors(1_500, 4_100).with_columns(pl.col("sensor_2") + climb)
    assert detector.verdicts(hot[:2_500], "/stream")[500:].all()
    detector.train(activate="always")
    assert detector.verdicts(hot[2_500:], "/stream").all()
