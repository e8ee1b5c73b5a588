"""Connections and transactions, alike on SQLite and PostgreSQL."""

import fcntl
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any
from weakref import WeakSet

import msgspec
import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

# What a query raises while the database is down, locked for too long, or full.
Unavailable = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)

# A frozen client must not hold its locks for ever.
_IDLE_TRANSACTION_MS = 20_000
_LENGTHY = ", set_config('idle_in_transaction_session_timeout', '10min', true)"
_VALUES_PER_QUERY = 5_000

_writing = WeakSet[sa.Connection]()


class Turn:
    """One change to a detector's history. It reads first, and holds up no other detector."""

    def __init__(self, connection: sa.Connection, begin: Callable[[], None]) -> None:
        self.connection, self._begin = connection, begin

    def write(self) -> sa.Connection:
        """Begins the write transaction, which commits as the turn ends."""
        if not is_writing(self.connection):
            self._begin()
        return self.connection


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
        self._writer = threading.RLock()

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
        with self._transaction() as turn:
            yield turn.write()

    @contextmanager
    def turn(
        self, detector_id: int, *, shared: bool = False, lengthy: bool = False
    ) -> Iterator[Turn]:
        """Waits until nobody else, in any process, is changing the detector's history.

        On PostgreSQL, `shared` turns run side by side. A `lengthy` one may think for minutes.
        """
        if self.is_sqlite:
            with _file_lock(self._turns / str(detector_id)), self._transaction() as turn:
                yield turn
            return
        with self._transaction() as turn:
            lock = f"SELECT pg_advisory_xact_lock{'_shared' * shared}(1, {detector_id % 2**31})"
            turn.connection.exec_driver_sql(lock + _LENGTHY * lengthy)
            yield turn

    @contextmanager
    def sole_merger(self, detector_id: int) -> Iterator[bool]:
        """Whether no other process is merging the detector's chunks. It does not wait."""
        if self.is_sqlite:
            with _file_lock(self._turns / "merging", wait=False) as ours:
                yield ours
            return
        with self.read() as connection:
            lock = sa.func.pg_try_advisory_xact_lock(2, detector_id % 2**31)
            yield bool(connection.scalar(sa.select(lock)))

    @contextmanager
    def sole_upgrader(self) -> Iterator[None]:
        """Waits for other processes that are starting.

        On a new SQLite file, a second one would be refused at once rather than wait its turn.
        """
        with _file_lock(self._turns / "upgrading") if self.is_sqlite else nullcontext():
            yield

    @contextmanager
    def _transaction(self) -> Iterator[Turn]:
        with ExitStack() as locks, self.engine.begin() as connection:

            def begin() -> None:
                if self.is_sqlite:
                    locks.enter_context(self._writer)
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                _writing.add(connection)

            yield Turn(connection, begin)

    @cached_property
    def _turns(self) -> Path:
        folder = Path(f"{self.engine.url.database}-turns")
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def close_into_one_file(self) -> None:
        """Fold SQLite's journal into the database file, so that the file can be moved alone."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        self.engine.dispose()


def is_writing(connection: sa.Connection) -> bool:
    return connection in _writing


@contextmanager
def _file_lock(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """It ends with its process, however that dies."""
    with path.open("ab", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def among(
    connection: sa.Connection,
    query: sa.Select[Any],
    column: sa.ColumnElement[Any],
    values: Iterable[Any],
) -> Iterator[Any]:
    """The query's rows that have any of the values in `column`, however many those are."""
    for some in batched(values, _VALUES_PER_QUERY, strict=False):
        yield from connection.execute(query.where(column.in_(some))).all()


def upsert(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that takes `on_conflict_do_*`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


def frame(result: Iterable[Sequence[Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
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


def update_each(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Each has its `id`, and the same columns to set."""
    if rows:
        values = [{("row_id" if name == "id" else name): row[name] for name in row} for row in rows]
        connection.execute(table.update().where(table.c.id == sa.bindparam("row_id")), values)
