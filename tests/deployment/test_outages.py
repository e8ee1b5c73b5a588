import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.postgres import running_postgres
from benchmarks.service import deployment, eventually
from tests.samples import Detector, codes, payments, refusal, trained_on_payments

RECORDS = payments(20, seed=5).to_dicts()


def test_scoring_goes_on_through_training_a_swap_and_a_restart_with_a_truncated_checkpoint():
    with deployment() as processes, ThreadPoolExecutor(1) as pool:
        detector = trained_on_payments(processes.serve(), rows=300)
        training, replies = pool.submit(detector.train, seed=1), []
        while not replies or replies[-1]["version"] == 1:
            replies.append(detector.post("/score", RECORDS))
        assert training.result()["activated"]
        first = detector.scores(RECORDS, version=1)
        assert all(
            [each["score"] for each in reply["results"]] == first.tolist() for reply in replies[:-1]
        )

        with closing(sqlite3.connect(processes.home / "anomalyd.db")) as database, database:
            database.execute(
                "UPDATE versions SET checkpoint = substr(checkpoint, 1, 5000) WHERE number = 2"
            )
        assert detector.post("/score", RECORDS)["version"] == 2
        processes.processes[0].kill()

        restarted = Detector(processes.serve("--no-trainer"), detector.name)
        reply = restarted.post("/score", RECORDS)
        assert (reply["version"], codes(reply)) == (1, {"broken_checkpoint"})
        assert (restarted.scores(RECORDS) == first).all()
        assert restarted.api.http.get("/readyz").json()["status"] == "degraded"
        assert "cannot be loaded" in refusal(restarted.request("POST", "/versions/2/activate"), 409)


@pytest.mark.usefixtures("postgres")
def test_tables_are_scored_while_the_database_is_down():
    with running_postgres() as server, deployment(server.new_database()) as processes:
        api = processes.serve()
        detector = trained_on_payments(api, rows=300)
        server.crash()
        flagged = detector.post("/score", payments(1, seed=6, fraud=True))["results"][0]
        ready = api.http.get("/readyz")
        assert (ready.status_code, ready.json()["status"]) == (200, "degraded")
        assert "anomalyd_database_up 0" in api.http.get("/metrics").text
        refusal(detector.request("POST", "/records", json=RECORDS), 503)

        server.start()
        eventually(lambda: api.http.get("/readyz").json()["status"] == "ready")
        detector.label("anomaly", flagged["record_id"])
        assert detector.train()["version"] == 2


def test_an_upload_that_finds_no_room_is_refused_and_nothing_is_lost():
    with deployment() as processes:
        detector = Detector(processes.serve("--no-trainer"))
        detector.post("/records", RECORDS)
        pid, unlimited = processes.processes[0].pid, (resource.RLIM_INFINITY,) * 2
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        large = payments(80_000).write_csv()
        assert detector.post_text("/records", large).status_code in (503, 507)
        assert detector.get()["counts"]["records"] == 20
        resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)
        assert detector.post_text("/records", large).status_code == 201
