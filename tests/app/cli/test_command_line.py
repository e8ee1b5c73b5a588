"""The main job, as a user at a terminal does it. CI also runs this against the installed wheel."""

import csv
import os
import stat
import subprocess
from pathlib import Path

import polars as pl

from benchmarks.service import COMMAND, deployment, eventually, free_port
from tests.samples import payments

DOCS = Path(__file__).parents[3] / "docs"


def test_from_two_files_to_ranked_results_with_no_set_up():
    with deployment(admin_key="") as processes:
        # A user's own packages of the same names must not get in the way.
        for package in ("models", "app", "trainer", "store"):
            (processes.home / f"{package}.py").write_text("raise SystemExit('the wrong package')")
        payments(500).write_excel(processes.home / "payments.xlsx")
        payments(8, seed=1, fraud=True).write_csv(
            processes.home / "fraud.csv", separator=";", decimal_comma=True
        )
        pl.concat([payments(9, seed=2), payments(1, seed=3, fraud=True)]).write_parquet(
            processes.home / "new.parquet"
        )
        url = processes.serve().url
        assert stat.S_IMODE((processes.home / "admin.key").stat().st_mode) == 0o600

        def run(*arguments):
            done = processes.run(*arguments, url=url)
            assert done.returncode == 0, done.stderr
            return done

        run("create", "payments")
        assert "500 records" in run("upload", "payments", "payments.xlsx").stderr
        run("upload", "payments", "fraud.csv", "--anomalies")
        assert "Version 1 is active" in run("train", "payments").stderr
        ranked = list(
            csv.DictReader(run("score", "payments", "new.parquet", "--explain").stdout.splitlines())
        )
        assert (len(ranked), ranked[0]["row"], ranked[0]["is_anomaly"]) == (10, "10", "true")
        assert "amount is " in ranked[0]["reasons"]
        assert "version 1 active" in run("status").stdout

        missing = processes.run("train", "nothing", url=url)
        assert (missing.returncode, missing.stderr) == (
            1,
            "Error: There is no detector named 'nothing'.\n",
        )


def test_the_demo_stays_up_and_the_examples_in_the_docs_run_against_it():
    with deployment(admin_key="") as processes:
        port = free_port()
        demo = processes.start("demo", "--port", str(port))
        eventually(lambda: "What to try next" in processes.logs() or demo.poll(), seconds=180)
        assert "malignant  " in processes.logs()
        assert "vibration" in processes.logs()

        environment = processes.environment | {
            "ANOMALYD_URL": f"http://127.0.0.1:{port}",
            "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}",
        }
        for page in ("api", "series", "operations"):
            example = (DOCS / f"{page}.md").read_text().split("```sh")[1].split("```")[0]
            script = example.replace("~/.anomalyd", str(processes.home)).replace(
                ":8000", f":{port}"
            )
            command = ["bash", "-ec", script]
            done = subprocess.run(
                command, env=environment, cwd=processes.home, capture_output=True, timeout=120
            )
            assert done.returncode == 0, done


def test_postgresql_needs_a_key_to_be_set():
    with deployment("postgresql://127.0.0.1/none", admin_key="") as processes:
        assert "ANOMALYD_ADMIN_KEY" in processes.run("serve").stderr


def test_the_api_loads_no_training_library():
    with deployment(log_level="DEBUG") as processes:
        processes.environment["PYTHONPROFILEIMPORTTIME"] = "1"
        processes.serve("--no-trainer")
        imported = {line.split("|")[-1].strip() for line in processes.logs().splitlines()}
    assert "onnxruntime" in imported
    assert not {"torch", "sklearn", "trainer"} & imported
