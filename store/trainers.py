"""Which trainers are alive, by the database's clock rather than any machine's."""

from datetime import timedelta

import sqlalchemy as sa

from store.db.connection import upsert
from store.db.tables import Instant, trainers

_NOW = sa.type_coerce(sa.func.current_timestamp(), Instant)


def beat(connection: sa.Connection, trainer_id: str, host: str) -> None:
    insert = upsert(connection, trainers).values(id=trainer_id, host=host, seen_at=_NOW)
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"seen_at": _NOW}))


def alive(connection: sa.Connection, timeout: float) -> dict[str, str]:
    """Each live trainer's host, by id."""
    rows = connection.execute(sa.select(trainers, _NOW.label("now")))
    return {row.id: row.host for row in rows if row.now - row.seen_at <= timedelta(seconds=timeout)}


def forget(connection: sa.Connection, trainer_id: str) -> None:
    connection.execute(trainers.delete().where(trainers.c.id == trainer_id))


def forget_all_but(connection: sa.Connection, living: list[str]) -> None:
    connection.execute(trainers.delete().where(trainers.c.id.not_in(living)))
