"""Bring a database up to date."""

from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from dbos import DBOS

from store.db.connection import Database
from store.settings import SetupError

_ADVISORY_LOCK = 0x616E6F6D


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def upgrade(database: Database) -> None:
    """Bring our tables and the job engine's up to date. Many processes may do so at once."""
    with database.sole_upgrader():
        with database.write() as connection:
            _upgrade_ours(connection, database.is_sqlite)
        DBOS.migrate(database.url)


def _upgrade_ours(connection: sa.Connection, is_sqlite: bool) -> None:
    if not is_sqlite:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise SetupError(f"The database is from a newer anomalyd. {error}") from error
