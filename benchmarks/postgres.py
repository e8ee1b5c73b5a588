"""A throwaway PostgreSQL server on loopback, for benchmarks and tests."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg

from benchmarks.service import free_port


def find_programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        shutil.which("initdb"),
    ]
    return next((Path(each).parent for each in found if each), None)


class Postgres:
    def __init__(self, folder: Path) -> None:
        programs = find_programs()
        if programs is None:
            raise FileNotFoundError("PostgreSQL's initdb is not installed.")
        self._programs, self._folder, self.port = programs, folder, free_port()
        # The server refuses to run as root.
        self._user: dict[str, Any] = {"user": "postgres"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(folder, "postgres")
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def _run(self, program: str, *arguments: str, check: bool = True) -> None:
        command: list[Path | str] = [
            self._programs / program,
            "-D",
            self._folder / "data",
            *arguments,
        ]
        subprocess.run(
            command, check=check, cwd=self._folder, stdout=subprocess.DEVNULL, **self._user
        )

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c max_connections=300"
        self._run("pg_ctl", "start", "--wait", "--log", str(self._folder / "log"), "-o", options)

    def crash(self) -> None:
        """Stop at once, so that the next start must recover."""
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def execute(self, statement: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement.encode())

    def url(self, database: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        name = f"anomalyd_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    with TemporaryDirectory(dir="/tmp") as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()
