from benchmarks.service import deployment, eventually
from tests.samples import Detector, payments, sensors, trained_on_payments

FRESH = payments(20, seed=5)


def test_a_backup_moves_everything_to_the_other_database_and_back(postgres, tmp_path):
    with deployment() as processes:
        trainer, api = processes.start("trainer"), processes.serve("--no-trainer")
        table, series = trained_on_payments(api, rows=200), Detector(api, kind="timeseries")
        trainer.kill()
        series.post("/stream", sensors(0, 50))
        table.request("DELETE", f"/uploads/{table.post('/records', FRESH)['upload_id']}")
        key, scores, job = (
            api.post("/keys", {"name": "a", "role": "score"})["key"],
            table.scores(FRESH),
            table.post("/jobs"),
        )
        assert processes.run("backup", tmp_path / "first").returncode == 0
        assert "exists" in processes.run("backup", tmp_path / "first").stderr
        assert "holds data" in processes.run("restore", tmp_path / "first").stderr

    for url, source, copy in (
        (postgres.new_database(), "first", "second"),
        (None, "second", "third"),
    ):
        with deployment(url) as processes:
            assert processes.run("restore", tmp_path / source).returncode == 0
            assert processes.run("backup", tmp_path / copy).returncode == 0
            api = processes.serve(*[] if url else ["--no-trainer"])
            restored = Detector(api, table.name)
            assert (restored.scores(FRESH, version=1) == scores).all()
            assert api.http.get("/v1/me", headers={"Authorization": f"Bearer {key}"}).is_success
            assert Detector(api, series.name).get()["counts"]["records"] == 50
            assert restored.post("/records", FRESH)["upload_id"] == 4
            if url:
                eventually(lambda api=api: api.get(f"/jobs/{job['id']}")["version"] == 2)
