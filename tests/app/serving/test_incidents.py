import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from benchmarks.service import eventually
from tests.samples import at, payments, sensors, shifted, trained_on_payments, trained_on_sensors


@pytest.fixture
def events(each_api):
    """What a local receiver gets. It turns each message down once, and checks every signature."""
    received, tried = [], set()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            Webhook(webhook["secret"]).verify(body, dict(self.headers))
            again = self.headers["webhook-id"] in tried
            tried.add(self.headers["webhook-id"])
            received.extend([json.loads(body)] * again)
            self.send_response(204 if again else 500)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        webhook = each_api.post("/webhooks", {"url": f"http://127.0.0.1:{server.server_port}/"})
        yield lambda kind, name: [
            each["data"]
            for each in received
            if (each["type"], each["data"]["detector"]) == (kind, name)
        ]
        assert "secret" not in each_api.get("/webhooks")["items"][0]
        each_api.send("DELETE", f"/webhooks/{webhook['id']}")
        server.shutdown()


def test_a_wavering_fault_is_one_incident_that_is_told_reviewed_and_learned(each_api, events):
    detector = trained_on_sensors(each_api)
    detector.put_threshold(false_alarm_rate=1e-5)
    points = sensors(1_500, 2_500)
    for start in (50, 62, 75):
        points = shifted(points, "sensor_4", start, start + 3, 20)
    # A long job must not hold the messages up.
    job = detector.post("/jobs", {"series": {"encoder_steps": 2_000}})
    detector.post("/stream", points[:60])
    detector.post("/stream", points[50:51])
    [incident] = detector.get("/incidents", status="open")["items"]
    assert (incident["start"], incident["sensors"][0]) == (at(1_550), "sensor_4")
    detector.post("/stream", points[60:500])
    [incident] = detector.get("/incidents")["items"]
    assert incident["status"] == "closed"
    assert incident["start"] <= incident["peak_time"] <= incident["end"] >= at(1_577)
    assert eventually(lambda: events("incident.opened", detector.name))[0]["id"] == incident["id"]
    assert eventually(lambda: events("incident.closed", detector.name))[0]["end"] == incident["end"]
    assert each_api.post(f"/jobs/{job['id']}/cancel")["status"] == "cancelled"

    first = detector.get("/review")["items"][0]
    assert (first["source"], first["start"], first["end"]) == (
        "live",
        incident["start"],
        incident["end"],
    )
    detector.post(f"/incidents/{incident['id']}/label", {"label": "anomaly"})
    assert all(each["source"] == "training" for each in detector.get("/review")["items"])

    detector.post("/downtime", {"start": at(2_000), "end": at(2_499), "note": "cleaning"})
    assert detector.verdicts(shifted(points[500:], "sensor_1", 0, 500, 50), "/stream").all()
    assert [each["label"] for each in detector.get("/incidents")["items"]] == ["anomaly"]
    detector.train()
    report = detector.get("/versions/2")["report"]
    assert report["records"] == 2_000
    assert report["labeled_anomalies"] >= 40 + 28
    assert eventually(
        lambda: [each for each in events("job.ended", detector.name) if each["version"] == 2]
    )


def test_drift_is_quiet_on_usual_traffic_and_names_what_moved(each_api, events):
    detector = trained_on_payments(each_api, rows=1_000)
    for seed in range(5, 10):
        detector.post("/score", payments(3_000, seed))
        assert not detector.get("/drift")["drifted"]
    moved = payments(2_000, seed=10, fraud=True).with_columns(fee=payments(2_000, seed=11)["fee"])
    detector.post("/score", moved.with_columns(moved["country"].replace("US", "Atlantis")))
    drift = detector.get("/drift")
    assert {
        each["column"]: each["new_categories"] for each in drift["columns"] if each["drifted"]
    } == {"amount": [], "new_card": [], "country": ["atlantis"]}
    assert drift["alert_rate"]["drifted"]
    assert "amount" in eventually(lambda: events("drift.found", detector.name))[0]["columns"]
