"""Real anomalyd processes on loopback, for benchmarks and tests."""

import io
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import polars as pl
import psutil

from app.cli.client import Client

ADMIN_KEY = "a-key-for-tests-and-benchmarks"
COMMAND = os.environ.get("ANOMALYD_COMMAND") or str(Path(sys.executable).with_name("anomalyd"))
PARQUET = {"Content-Type": "application/vnd.apache.parquet"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually[Result](check: Callable[[], Result | None], seconds: float = 60) -> Result:
    """The first truthy result. A server that does not answer yet counts as a falsy one."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"still false after {seconds} s")


def parquet(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


class Api(Client):
    """The client, with frames in place of files."""

    def post_frame(self, path: str, frame: pl.DataFrame, **params: Any) -> Any:
        return self.send(
            "POST", path, content=parquet(frame), headers=PARQUET, params=params
        ).json()

    def train(self, name: str, **options: Any) -> Any:
        """The finished job, however it ended."""
        return self.wait_for(self.post(f"/detectors/{name}/jobs", options))


class Deployment:
    """Processes that share one database. Each writes its log into `home`."""

    def __init__(self, home: Path, database_url: str | None = None, **settings: object) -> None:
        self.home, self.processes = home, list[subprocess.Popen[bytes]]()
        self.apis: list[Api] = []
        outside = {
            name: value for name, value in os.environ.items() if not name.startswith("ANOMALYD_")
        }
        ours = {
            "home": home,
            "admin_key": ADMIN_KEY,
            "database_url": database_url or "",
            **settings,
        }
        self.environment = outside | {
            f"ANOMALYD_{name.upper()}": str(value) for name, value in ours.items()
        }

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.home / f"{len(self.processes)}-{arguments[0]}.log").open("wb") as log:
            process = subprocess.Popen(
                [COMMAND, *arguments],
                env=self.environment,
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options: str, port: int | None = None) -> Api:
        """Returns once the API is ready. Its process is the last of `processes`."""
        port = port or free_port()
        process = self.start("serve", "--port", str(port), *options)
        api = Api(f"http://127.0.0.1:{port}", ADMIN_KEY)
        self.apis.append(api)
        eventually(lambda: process.poll() is not None or api.http.get("/readyz").is_success)
        if process.poll() is not None:
            raise RuntimeError(self.logs())
        return api

    def run(self, *arguments: object, **settings: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | {
            f"ANOMALYD_{name.upper()}": value for name, value in settings.items()
        }
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=environment, cwd=self.home, capture_output=True, text=True, timeout=300
        )

    def logs(self) -> str:
        return "".join(log.read_text() for log in sorted(self.home.glob("*.log")))

    def errors(self) -> list[str]:
        return [line for line in self.logs().splitlines() if '"level": "ERROR"' in line]

    def stop(self) -> None:
        for api in self.apis:
            api.http.close()
        # The id of a process that has ended may be another's by now. psutil's handles check that.
        running = [process for process in self.processes if process.poll() is None]
        family = [psutil.Process(process.pid) for process in running]
        family += [child for parent in family for child in parent.children(recursive=True)]
        for process in running:
            process.terminate()
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        for process in running:
            process.wait()


@contextmanager
def deployment(database_url: str | None = None, **settings: object) -> Iterator[Deployment]:
    with TemporaryDirectory() as home:
        processes = Deployment(Path(home), database_url, **settings)
        try:
            yield processes
        finally:
            processes.stop()


@contextmanager
def running_service(database_url: str | None = None) -> Iterator[Api]:
    """`anomalyd serve` with its trainer, on a fresh SQLite database by default."""
    with deployment(database_url) as processes:
        yield processes.serve()
