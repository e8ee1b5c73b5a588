"""Lists that continue from a cursor."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from models.errors import BadInput


@dataclass(frozen=True)
class Window:
    limit: int = 100
    cursor: str | None = None


def page(
    connection: sa.Connection,
    query: sa.Select[Any],
    key: sa.ColumnElement[Any],
    window: Window,
    *,
    newest_first: bool = True,
) -> tuple[list[sa.Row[Any]], str | None]:
    """Some rows in the order of `key`, and the cursor to the rest."""
    if window.cursor:
        after: int | str = window.cursor
        if isinstance(key.type, sa.Integer):
            if not window.cursor.isdecimal() or len(window.cursor) > 18:
                raise BadInput("The cursor is not one that this list gave.")
            after = sa.literal(int(window.cursor), sa.BigInteger)  # type: ignore[assignment]
        query = query.where(key < after if newest_first else key > after)
    query = query.order_by(key.desc() if newest_first else key).limit(window.limit + 1)
    rows = list(connection.execute(query))
    more = len(rows) > window.limit
    return rows[: window.limit], str(rows[window.limit - 1]._mapping[key]) if more else None
