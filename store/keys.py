"""API keys. They are long and random, so a plain hash is enough to keep them."""

import hashlib
from typing import Any

import sqlalchemy as sa

from models.errors import NotFound
from store.db.paging import Window, page
from store.db.tables import keys
from store.settings import new_key


def digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def create(connection: sa.Connection, name: str, role: str) -> tuple[sa.Row[Any], str]:
    key = new_key()
    insert = keys.insert().values(name=name, role=role, digest=digest(key.encode()))
    return connection.execute(insert.returning(keys)).one(), key


def every(connection: sa.Connection) -> list[sa.Row[Any]]:
    return list(connection.execute(keys.select()))


def listing(connection: sa.Connection, window: Window) -> tuple[list[sa.Row[Any]], str | None]:
    return page(connection, keys.select(), keys.c.id, window)


def delete(connection: sa.Connection, key_id: int) -> None:
    if not connection.execute(keys.delete().where(keys.c.id == key_id)).rowcount:
        raise NotFound(f"There is no key {key_id}.")
