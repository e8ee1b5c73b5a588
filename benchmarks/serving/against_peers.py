"""JSON scoring by anomalyd and by its peers, on one checkpoint, in turns."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.service import deployment, eventually, free_port
from benchmarks.serving import workloads
from benchmarks.serving.meters import under_wrk
from benchmarks.serving.workloads import Row

_ROOT = Path(__file__).parents[2]
# The newest that it supports.
_MLSERVER_PYTHON = "3.12"
_COLUMNS, _ROUNDS, _SECONDS = 21, 3, 4


def measure(peers: Path) -> Iterator[Row]:
    with deployment() as processes:
        api = processes.serve("--no-trainer")
        trainer = processes.start("trainer")
        workloads.load_table(api, "table", 5_000, _COLUMNS)
        workloads.train(api, "table")
        trainer.terminate()
        checkpoint = processes.home / "checkpoint.zip"
        checkpoint.write_bytes(api.send("GET", "/detectors/table/versions/1/checkpoint").content)
        with (
            _fastapi(checkpoint) as (fastapi, fastapi_pid),
            _mlserver(checkpoint, peers) as mlserver,
        ):
            servers = {
                "anomalyd": (f"{api.url}/v1/detectors/table/score", processes.processes[0].pid),
                "MLServer": mlserver,
                "usual FastAPI route": (f"{fastapi}/usual", fastapi_pid),
                "empty FastAPI route": (f"{fastapi}/empty", fastapi_pid),
            }
            for size in (1, 1_000):
                yield from _compare(
                    servers, workloads.records(max(1_000, 10 * size), _COLUMNS, seed=2), size
                )


def _compare(
    servers: dict[str, tuple[str, int]], records: pl.DataFrame, size: int
) -> Iterator[Row]:
    parts = list(records.iter_slices(size))
    named = [json.dumps({"records": part.to_dicts()}) for part in parts]
    tensor = {"name": "x", "shape": [size, _COLUMNS], "datatype": "FP64"}
    flat = [
        json.dumps({"inputs": [tensor | {"data": part.to_numpy().ravel().tolist()}]})
        for part in parts
    ]
    rounds = [
        [
            astuple(under_wrk(*server, flat if name == "MLServer" else named, _SECONDS))
            for name, server in servers.items()
        ]
        for _ in range(_ROUNDS)
    ]
    for name, (cpu, rate, p99) in zip(servers, np.median(rounds, axis=0), strict=True):
        yield (
            f"JSON batch of {size:,}, {name}",
            f"{cpu:,.0f} µs CPU, {rate:,.0f} requests/s, p99 {p99:.1f} ms",
        )


@contextmanager
def _running(command: list[str], checkpoint: Path, probe: str) -> Iterator[int]:
    environment = os.environ | {"CHECKPOINT": str(checkpoint), "PYTHONPATH": str(_ROOT)}
    with subprocess.Popen(
        command,
        env=environment,
        cwd=checkpoint.parent,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            eventually(lambda: httpx.get(probe).is_success)
            yield process.pid
        finally:
            process.kill()


@contextmanager
def _fastapi(checkpoint: Path) -> Iterator[tuple[str, int]]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    app = "benchmarks.serving.peers.fastapi_app:app"
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        app,
        f"--port={port}",
        "--no-access-log",
        "--no-proxy-headers",
    ]
    with _running(command, checkpoint, f"{url}/docs") as pid:
        yield url, pid


@contextmanager
def _mlserver(checkpoint: Path, peers: Path) -> Iterator[tuple[str, int]]:
    if not (peers / "bin/mlserver").exists():
        uv = shutil.which("uv") or _ROOT / ".uv/bin/uv"
        subprocess.run([uv, "venv", "--quiet", "--python", _MLSERVER_PYTHON, peers], check=True)
        install = "pip", "install", "--quiet", "--python", peers
        subprocess.run([uv, *install, "mlserver~=1.7.0", "onnxruntime"], check=True)
    port, folder = free_port(), checkpoint.parent / "mlserver"
    settings = {
        "host": "127.0.0.1",
        "http_port": port,
        "grpc_port": free_port(),
        "metrics_port": free_port(),
        "parallel_workers": 0,
        "debug": False,
    }
    model = {"name": "table", "implementation": "benchmarks.serving.peers.mlserver_runtime.Runtime"}
    folder.mkdir()
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    url = f"http://127.0.0.1:{port}/v2/models/table"
    with _running(
        [str(peers / "bin/mlserver"), "start", str(folder)], checkpoint, f"{url}/ready"
    ) as pid:
        yield f"{url}/infer", pid
