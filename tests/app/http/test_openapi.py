"""Schemathesis sends what the OpenAPI document allows, and what it does not."""

import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from benchmarks.service import ADMIN_KEY, deployment
from tests.samples import Detector, payments, sensors

CONFIG = """
[dictionaries.detectors]
values = ["table", "series"]

[parameters]
"path.name" = { dictionary = "detectors", probability = 0.9 }
"""


def test_no_request_gets_a_server_error():
    # Without a trainer, no webhook that is made up here can be called.
    with deployment() as processes:
        trainer, api = processes.start("trainer"), processes.serve("--no-trainer")
        for name, kind, rows in (
            ("table", "tabular", payments(200)),
            ("series", "timeseries", sensors(0, 300)),
        ):
            api.post("/detectors", {"name": name, "kind": kind})
            Detector(api, name).post("/records", rows)
            Detector(api, name).train()
        trainer.kill()
        trainer.wait()
        (processes.home / "schemathesis.toml").write_text(CONFIG)
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/openapi.json"),
            *(f"--header=Authorization: Bearer {ADMIN_KEY}", "--checks=not_a_server_error"),
            *("--phases=examples,fuzzing", "--max-examples=20", "--seed=1"),
            "--exclude-operation-id=delete_detector",
        ]
        done = subprocess.run(command, cwd=processes.home, capture_output=True, text=True)
        assert not processes.errors(), "\n".join(processes.errors())
    assert done.returncode == 0, done.stdout
    assert "Tested: 4" in done.stdout


def test_the_described_reply_is_the_one_that_is_sent(fraud):
    document = fraud.api.http.get("/openapi.json").json()
    reply = document["paths"]["/v1/detectors/{name}/score"]["post"]["responses"]["200"]
    schema = reply["content"]["application/json"]["schema"] | {"components": document["components"]}
    validator = jsonschema_rs.validator_for(schema)
    sent = fraud.post("/score", payments(2, seed=3, fraud=True), explain=True)
    assert validator.is_valid(sent)
    assert not validator.is_valid(sent | {"results": [{"score": "high"}]})


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "application/json"),
        ("text/csv;q=0.5, application/json", "application/json"),
        ("application/json;q=0.1, TEXT/CSV", "text/csv"),
        ("text/csv, */*", "text/csv"),
        ("text/html", "application/json"),
        ("nonsense", "application/json"),
    ],
)
def test_accept_chooses_the_format(fraud, accept, media_type):
    reply = fraud.request("POST", "/score", json=payments(1).to_dicts(), headers={"Accept": accept})
    assert reply.headers["content-type"].startswith(media_type)
