"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

# What a query raises while the database is down, locked for too long, or full.
Unavailable = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)

# A frozen client must not hold its locks for ever.
_IDLE_TRANSACTION_MS = 20_000


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self.is_sqlite = url.startswith("sqlite")
        self.engine = sa.create_engine(
            url,
            pool_size=8,
            max_overflow=24,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
            connect_args={"timeout": 60, "isolation_level": None}
            if self.is_sqlite
            else {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 5},
        )
        sa.event.listen(
            self.engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgres
        )
        # SQLite's own wait for the writer's lock sleeps in long steps; this one wakes at once.
        self._writer: AbstractContextManager[Any] = (
            threading.RLock() if self.is_sqlite else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Queries that all see the same moment."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN"
                if self.is_sqlite
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
                "SET LOCAL idle_in_transaction_session_timeout = 0"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that is on disk once the block ends."""
        with self._writer, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close_into_one_file(self) -> None:
        """Fold SQLite's journal into the database file, so that the file can be moved alone."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        self.engine.dispose()


def upsert(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that takes `on_conflict_do_*`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


def frame(result: sa.Result[Any], schema: dict[str, Any]) -> pl.DataFrame:
    columns = list(zip(*result, strict=True)) or [()] * len(schema)
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), schema)


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        "PRAGMA journal_size_limit = 67108864;"
    )


def _set_up_postgres(connection: Any, _: object) -> None:
    connection.execute(f"SET idle_in_transaction_session_timeout = {_IDLE_TRANSACTION_MS}")
    connection.commit()
