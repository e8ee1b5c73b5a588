"""Points in any order, from any process, and what they do to incidents and labels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from benchmarks.service import Api
from tests.samples import Detector, at, refusal, sensors, shifted


@pytest.fixture(scope="module", params=["on_sqlite", "on_postgresql"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def fleet(service):
    """Each test streams to series of its own."""
    detector = Detector(service.apis[0], kind="timeseries", series_column="machine")
    detector.post("/records", points("Pump 2", 0, 1_500))
    detector.train()
    return detector


def points(machine, start, stop, *faults):
    """Each fault is a spike at every point from its first minute to its last."""
    found = sensors(start, stop).select("timestamp", "sensor_0", machine=pl.lit(machine))
    for first, last in faults:
        found = shifted(found, "sensor_0", first - start, last - start + 1, 40)
    return found


def incidents(fleet, machine):
    found = fleet.get("/incidents", limit=1_000)["items"]
    return sorted(
        (each for each in found if each["series"] == machine), key=lambda each: each["start"]
    )


def scorer(fleet):
    return Api(fleet.api.url, fleet.api.post("/keys", {"name": "gateway", "role": "score"})["key"])


def test_a_backfilled_fault_is_an_incident_while_a_newer_one_is_open(fleet):
    fleet.post("/stream", points("backfill", 1_000, 1_050, (1_045, 1_049)))
    fleet.post("/stream", points("backfill", 100, 300, (150, 152)))
    assert [(each["start"], each["status"]) for each in incidents(fleet, "backfill")] == [
        (at(150), "closed"),
        (at(1_045), "open"),
    ]


def test_a_fault_goes_on_in_an_incident_once_a_clock_that_ran_ahead_is_corrected(fleet):
    fleet.post("/stream", points("clock", 0, 100))
    fleet.post("/stream", points("clock", 280, 300, (280, 299)))
    for point in points("clock", 100, 110, (100, 109)).iter_slices(1):
        fleet.post("/stream", point)
    corrected, _ = incidents(fleet, "clock")
    assert (corrected["start"], corrected["end"], corrected["status"]) == (at(100), at(109), "open")


def test_late_points_between_two_incidents_join_them(fleet):
    whole = points("bridge", 0, 130, (50, 129))
    fleet.post("/stream", pl.concat([whole[:60], whole[100:]]))
    first, _ = incidents(fleet, "bridge")
    fleet.post("/stream", whole[60:100])
    [joined] = incidents(fleet, "bridge")
    assert (joined["id"], joined["start"], joined["end"], joined["status"]) == (
        first["id"],
        at(50),
        at(129),
        "open",
    )


@pytest.mark.parametrize("verdict", ["anomaly", "normal"])
def test_the_verdict_on_an_open_incident_covers_all_that_it_becomes(fleet, verdict):
    whole, counted = (
        points(verdict, 0, 159, (50, 158)),
        "normal" if verdict == "normal" else "anomalies",
    )
    fleet.post("/stream", whole[:55])
    before, [incident] = fleet.get()["counts"][counted], incidents(fleet, verdict)
    fleet.post(f"/incidents/{incident['id']}/label", {"label": verdict})
    for part in whole[55:].iter_slices(13):
        fleet.post("/stream", part)
    [incident] = incidents(fleet, verdict)
    assert (incident["points"], incident["label"]) == (109, verdict)
    assert fleet.get()["counts"][counted] == before + 109
    assert incident["id"] not in [each["incident_id"] for each in fleet.get("/review")["items"]]

    other = "normal" if verdict == "anomaly" else "anomaly"
    fleet.post(
        "/labels",
        {"labels": [{"series": verdict, "start": at(156), "end": at(158), "label": other}]},
    )
    assert incidents(fleet, verdict)[0]["label"] == "mixed"


def test_downtime_for_an_unknown_series_names_the_nearest(fleet):
    stop = {"series": "pump 2", "start": at(0), "end": at(5)}
    assert "The nearest is 'Pump 2'" in refusal(fleet.request("POST", "/downtime", json=stop))


def test_a_scoring_key_reads_no_stored_value_and_sets_no_label(fleet):
    stored = points("Pump 2", 700, 703)
    zeros = stored.with_columns(sensor_0=0).to_dicts()
    [reason] = fleet.post("/stream", zeros, explain=True)["results"][0]["reasons"]
    assert reason["value"] == stored["sensor_0"][0]
    with (gateway := Detector(scorer(fleet), fleet.name)).api.http:
        assert [
            each["reasons"] for each in gateway.post("/stream", zeros, explain=True)["results"]
        ] == [[]] * 3
        labeled = points("labeled", 0, 3).with_columns(fault=1).to_dicts()
        refusal(
            gateway.request("POST", "/stream", json=labeled, params={"label_column": "fault"}), 403
        )
    before = fleet.get()["counts"]["anomalies"]
    for _ in range(2):
        fleet.post("/stream", labeled, label_column="fault")
    assert fleet.get()["counts"]["anomalies"] == before + 3
    assert "cannot be the label" in refusal(
        fleet.request("POST", "/stream", json=labeled, params={"label_column": "sensor_0"})
    )


def test_streamed_junk_is_taken_back_with_its_columns(api):
    detector = Detector(api, kind="timeseries")
    detector.post(
        "/stream", [{"timestamp": at(0)} | {f"junk {each}": 1.5 for each in range(4_999)}]
    )
    assert "streamed points" in refusal(
        detector.request("POST", "/records", json=sensors(0, 30).to_dicts())
    )
    assert detector.request("DELETE", "/stream").json() == {"points": 1}
    detector.post("/records", sensors(0, 30))
    assert list(detector.types()) == sensors(0, 1).columns


def test_two_processes_share_series_and_score_as_one_batch_does(service, fleet):
    twin = Detector(service.serve("--no-trainer"), fleet.name)
    names = [f"shared {each}" for each in range(70)]
    whole = pl.concat(
        [
            points(name, 0, 40, (25, 26)).with_columns(pl.col("sensor_0") + number / 1_000)
            for number, name in enumerate(names)
        ]
    ).sort("timestamp", "machine")
    before, scores = fleet.get()["counts"]["records"], []
    with ThreadPoolExecutor(3) as pool:
        for minute, part in enumerate(whole.iter_slices(len(names))):
            # Now and then, a retry races its first try.
            senders = [(fleet, twin)[minute % 2]] if minute % 5 else [fleet, twin, twin]
            replies = list(
                pool.map(lambda sender, part=part: sender.scores(part, "/stream"), senders)
            )
            np.testing.assert_array_equal(replies[0], replies[-1])
            scores.append(replies[0])
    service.processes[-1].terminate()
    np.testing.assert_allclose(np.concatenate(scores), fleet.scores(whole), atol=1e-5)
    assert fleet.get()["counts"]["records"] == before + len(whole)
    assert [each["start"] for each in incidents(fleet, names[-1])] == [at(25)]
