"""Where events are sent. Trainers deliver them."""

import base64
import secrets
from itertools import product
from typing import Any, Literal

import msgspec
import sqlalchemy as sa

from models.errors import NotFound
from store.db import queue
from store.db.paging import Window, page
from store.db.queue import time_ordered_id
from store.db.tables import now, webhooks

Event = Literal["incident.opened", "incident.closed", "job.ended", "drift.found"]


def create(connection: sa.Connection, url: str, events: list[Event]) -> sa.Row[Any]:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    insert = webhooks.insert().values(url=url, events=events, secret=secret)
    return connection.execute(insert.returning(webhooks)).one()


def get(connection: sa.Connection, webhook_id: int) -> sa.Row[Any] | None:
    return connection.execute(webhooks.select().where(webhooks.c.id == webhook_id)).first()


def listing(connection: sa.Connection, window: Window) -> tuple[list[sa.Row[Any]], str | None]:
    return page(connection, webhooks.select(), webhooks.c.id, window)


def delete(connection: sa.Connection, webhook_id: int) -> None:
    if not connection.execute(webhooks.delete().where(webhooks.c.id == webhook_id)).rowcount:
        raise NotFound(f"There is no webhook {webhook_id}.")


def note_attempt(connection: sa.Connection, webhook_id: int, result: str) -> None:
    noted = webhooks.update().where(webhooks.c.id == webhook_id)
    connection.execute(noted.values(last_attempt_at=now(), last_result=result))


def emit(connection: sa.Connection, event: Event, data: dict[str, Any]) -> None:
    """Queue the event, if and when the caller's transaction commits."""
    emit_all(connection, [(event, data)])


def emit_all(connection: sa.Connection, events: list[tuple[Event, dict[str, Any]]]) -> None:
    receivers = (
        connection.execute(sa.select(webhooks.c.id, webhooks.c.events)).all() if events else []
    )
    for (event, data), (webhook_id, wanted) in product(events, receivers):
        if event in wanted:
            body = msgspec.json.encode({"type": event, "timestamp": now(), "data": data}).decode()
            enqueue(connection, webhook_id, f"msg_{time_ordered_id()}", body)


def enqueue(
    connection: sa.Connection,
    webhook_id: int,
    message_id: str,
    body: str,
    attempt: int = 1,
    delay: float = 0,
) -> None:
    arguments = webhook_id, message_id, body, attempt
    queue.enqueue(connection, queue.DELIVERY, f"{message_id}-{attempt}", *arguments, delay=delay)
