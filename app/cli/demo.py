"""Serve, load example data, train, score, and stay up."""

import csv
import io
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import httpx
from typer import Option

from app.cli.client import ApiError, Client
from app.cli.commands import train_with_progress
from app.cli.serve import PYTHON, Host, check_port
from app.cli.terminal import say
from store.settings import Settings

_TABLE, _SERIES = "demo-biopsies", "demo-pump"
_FRESH = "new-biopsies.csv"


def demo(
    host: Host = "127.0.0.1",
    port: int = 8000,
    stay: Annotated[bool, Option("--stay/--exit", help="Keep serving afterwards.")] = True,
) -> None:
    """Serve, load example data, train, score, and stay up."""
    settings = Settings()
    client = Client(f"http://{host}:{port}", settings.resolve_admin_key())
    check_port(host, port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    command = [*PYTHON, "-m", "app.cli", "serve", "--host", host, "--port", str(port)]
    with subprocess.Popen(command, env={"ANOMALYD_LOG_LEVEL": "WARNING", **os.environ}) as server:
        try:
            examples = settings.home / "examples"
            subprocess.run([*PYTHON, "-m", "trainer.demo_data", examples], check=True)
            _wait_until_ready(client, server)
            _show_table(client, examples)
            _show_series(client, examples)
            _say_what_next(client, settings, examples)
            with suppress(KeyboardInterrupt):
                server.wait() if stay else None
        finally:
            server.terminate()


def _wait_until_ready(client: Client, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(httpx.TransportError):
            if client.http.get("/readyz").is_success:
                return
        time.sleep(0.1)
    raise ApiError("The server did not start.")


def _train(
    client: Client, detector: dict[str, Any], uploads: Sequence[tuple[str, Path, str | None]]
) -> None:
    """A detector from an earlier run is kept, with any labels that it was given since."""
    name = detector["name"]
    if name not in [each["name"] for each in client.get("/detectors", limit=10_000)["items"]]:
        client.post("/detectors", detector)
    if not client.get(f"/detectors/{name}/uploads")["items"]:
        for route, file, label_column in uploads:
            client.post_file(f"/detectors/{name}/{route}", file, label_column=label_column)
    counts = client.get(f"/detectors/{name}")["counts"]
    say(f"Training on {counts['records']:,} rows, {counts['anomalies']} of them labeled anomalies.")
    train_with_progress(client, name)


def _show_table(client: Client, examples: Path) -> None:
    say(
        "\nA table: breast biopsies (Wisconsin Diagnostic Breast Cancer, from scikit-learn)", "bold"
    )
    uploads = [
        ("records", examples / "biopsies.csv", None),
        ("anomalies", examples / "malignant.csv", None),
    ]
    _train(client, {"name": _TABLE, "id_column": "sample"}, uploads)
    fresh = examples / _FRESH
    truth = {
        row["sample"]: row["diagnosis"] for row in csv.DictReader(io.StringIO(fresh.read_text()))
    }
    results = client.post_file(f"/detectors/{_TABLE}/score", fresh, explain=True).json()["results"]
    flagged = [truth[each["record_id"]] for each in results if each["is_anomaly"]]
    malignant = list(truth.values()).count("malignant")
    say(
        f"Of {len(results)} new samples it flags {len(flagged)}, and so finds "
        f"{flagged.count('malignant')} of the {malignant} malignant ones. The highest scores:"
    )
    for each in sorted(results, key=lambda each: -each["score"])[:5]:
        reason = each["reasons"][0]
        why = "{} is {:g}, usually {:g} to {:g}".format(
            reason["column"], reason["value"], *reason["usual_range"]
        )
        say(f"  {each['record_id']}  {each['score']:.3f}  {truth[each['record_id']]:9}  {why}")


def _show_series(client: Client, examples: Path) -> None:
    say("\nA time series: a simulated pump, with one labeled blockage", "bold")
    _train(
        client,
        {"name": _SERIES, "kind": "timeseries"},
        [("records", examples / "pump.csv", "fault")],
    )
    results = client.post_file(f"/detectors/{_SERIES}/stream", examples / "pump-live.csv").json()[
        "results"
    ]
    say(f"Streamed {len(results)} points, with a blockage and a new kind of fault. Incidents:")
    for each in reversed(client.get(f"/detectors/{_SERIES}/incidents")["items"]):
        why = "{column} is {summary}".format(**each["reasons"][0])
        say("  {start} to {end}  peak {peak_score:.3f}  ".format(**each) + why)


def _say_what_next(client: Client, settings: Settings, examples: Path) -> None:
    key = (
        "the key in ANOMALYD_ADMIN_KEY"
        if settings.admin_key
        else f"the key in {settings.admin_key_file}"
    )
    elsewhere = "" if client.url == settings.url else f"ANOMALYD_URL={client.url} "
    say("\nWhat to try next", "bold")
    say(f"  Dashboard  {client.url}/  (sign in with {key})")
    say(f"  API        {client.url}/docs")
    say(f"  Terminal   {elsewhere}{sys.argv[0]} score {_TABLE} {examples / _FRESH} --explain")
