"""Send one webhook message, signed by the Standard Webhooks scheme."""

from functools import cache

import httpx
import sqlalchemy as sa
from standardwebhooks import Webhook

from store import webhooks
from store.db.connection import Database
from store.db.outages import write_patiently
from store.db.tables import now

# Seconds before each further try: about two days in all.
_RETRY_AFTER = (1, 2, 5, 10, 30, 60, 300, 900, 3_600, 7_200, 21_600, 43_200, 86_400)


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=10, headers={"user-agent": "anomalyd"})


def deliver(database: Database, webhook_id: int, message_id: str, body: str, attempt: int) -> None:
    webhook = write_patiently(database, lambda connection: webhooks.get(connection, webhook_id))
    if webhook is None:
        return
    delivered, result = _post(webhook.url, webhook.secret, message_id, body)

    def note(connection: sa.Connection) -> None:
        webhooks.note_attempt(connection, webhook_id, result)
        if not delivered and attempt <= len(_RETRY_AFTER):
            delay = _RETRY_AFTER[attempt - 1]
            webhooks.enqueue(connection, webhook_id, message_id, body, attempt + 1, delay)

    write_patiently(database, note)


def _post(url: str, secret: str, message_id: str, body: str) -> tuple[bool, str]:
    sent_at = now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, sent_at, body),
    }
    try:
        # Streamed, so that the receiver's reply is never read.
        with _client().stream("POST", url, content=body, headers=headers) as reply:
            return reply.is_success, f"HTTP {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return False, type(error).__name__
