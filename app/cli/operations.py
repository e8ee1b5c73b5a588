"""Commands that work on the database itself."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import httpx
from typer import Argument, Option

from app.cli.terminal import say
from store.logs import configure_logging
from store.settings import Settings, SetupError

if TYPE_CHECKING:
    from store.db.connection import Database


@contextmanager
def _database_errors_explained() -> Iterator[None]:
    from sqlalchemy.exc import DBAPIError

    try:
        yield
    except DBAPIError as error:
        raise SetupError(f"The database cannot be used: {error.orig}") from error


def _migrated(url: str) -> Database:
    from store.db.connection import Database
    from store.db.migration import upgrade

    database = Database(url)
    with _database_errors_explained():
        upgrade(database)
    return database


def migrated_database(settings: Settings) -> Database:
    configure_logging(settings.log_level)
    return _migrated(settings.resolve_database_url())


def migrate() -> None:
    """Bring the database's schema up to date."""
    migrated_database(Settings())
    say("The database is up to date.")


def backup(file: Annotated[Path, Argument(help="A new file.")]) -> None:
    """Copy the whole database, as of one moment, into a file. The service may keep running."""
    from store.db.backup import copy_all

    if file.exists():
        raise SetupError(f"{file} exists already.")
    source = migrated_database(Settings())
    with TemporaryDirectory(dir=file.parent) as folder, _database_errors_explained():
        draft = Path(folder, "backup.db")
        draft.touch(mode=0o600)
        target = _migrated(f"sqlite:///{draft}")
        copy_all(source, target)
        target.close_into_one_file()
        draft.rename(file)
    say(f"Backed up to {file}.")


def restore(file: Annotated[Path, Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from store.db.backup import copy_all, is_backup, requeue_unfinished_jobs

    target = migrated_database(Settings())
    with TemporaryDirectory() as folder, _database_errors_explained():
        # A backup from an earlier release is migrated first, and the file itself stays as it is.
        url = f"sqlite:///{copyfile(file, Path(folder, 'backup.db'))}"
        if not is_backup(url):
            raise SetupError(f"{file} is not a backup of anomalyd.")
        copy_all(_migrated(url), target)
        requeue_unfinished_jobs(target)
    say(f"Restored from {file}.")


def health(
    trainer: Annotated[
        bool, Option("--trainer", help="Ask about this machine's trainer instead.")
    ] = False,
) -> None:
    """Exit with 0 if the API at ANOMALYD_URL is ready."""
    healthy = _trainer_is_alive(Settings()) if trainer else _api_is_ready(Settings())
    say("healthy" if healthy else "unhealthy")
    sys.exit(0 if healthy else 1)


def _api_is_ready(settings: Settings) -> bool:
    try:
        return httpx.get(f"{settings.url}/readyz").is_success
    except httpx.TransportError:
        return False


def _trainer_is_alive(settings: Settings) -> bool:
    from store import trainers
    from store.db.connection import Database

    with (
        _database_errors_explained(),
        Database(settings.resolve_database_url()).read() as connection,
    ):
        return socket.gethostname() in trainers.alive(connection, settings.trainer_timeout).values()
