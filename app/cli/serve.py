"""Start the API and the trainer."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from app.cli.operations import migrated_database
from app.cli.terminal import say
from store.settings import Settings, SetupError

# -P keeps a `models` or `app` folder in the working directory from shadowing ours.
PYTHON = [sys.executable, "-P"]
_TRAINER = [*PYTHON, "-m", "trainer"]

Host = Annotated[str, Option(help="0.0.0.0 lets other machines in.")]


def serve(
    host: Host = "127.0.0.1",
    port: int = 8000,
    workers: Annotated[int, Option(min=1, help="API processes.")] = 1,
    trainer: Annotated[bool, Option(help="Also run a trainer, and restart it if it dies.")] = True,
) -> None:
    """Migrate the database, then run the API and a trainer."""
    import uvicorn

    settings = Settings()
    settings.resolve_admin_key()
    check_port(host, port)
    migrated_database(settings).engine.dispose()
    key = "ANOMALYD_ADMIN_KEY" if settings.admin_key else settings.admin_key_file
    if sys.stderr.isatty():
        say(f"anomalyd is at http://{host}:{port}, and its admin key is in {key}.")
    # uvicorn raises the signal again once it has stopped; this lets the clean-up below run.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        TemporaryDirectory(prefix="anomalyd-") as metrics,
        _supervised_trainer() if trainer else nullcontext(),
    ):
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        uvicorn.run(
            "app.main:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=60,
        )


def check_port(host: str, port: int) -> None:
    try:
        socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try --port."
        ) from error


@contextmanager
def _supervised_trainer() -> Iterator[None]:
    stopping, running = threading.Event(), list[subprocess.Popen[bytes]]()

    def keep_running() -> None:
        while not stopping.is_set():
            with subprocess.Popen([*_TRAINER, "--supervised"], stdin=subprocess.PIPE) as process:
                running[:] = [process]
                process.wait()
            stopping.wait(1)

    supervisor = threading.Thread(target=keep_running, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        for process in running:
            process.terminate()
        supervisor.join(5)


def trainer() -> None:
    """Run one trainer. Start as many as you like, wherever the database can be reached."""
    migrated_database(Settings()).engine.dispose()
    os.execv(sys.executable, _TRAINER)
