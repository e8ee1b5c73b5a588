from datetime import datetime
from typing import get_args

from pydantic import BaseModel, Field, HttpUrl

from app.http.routes.common import Page, Paged, Serial, Strict, TheService, router_for
from store import webhooks
from store.webhooks import Event

router = router_for("webhooks", role="admin")


class WebhookIn(Strict):
    url: HttpUrl = Field(examples=["http://127.0.0.1:9000/alerts"])
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=20)


class WebhookOut(BaseModel):
    id: int
    url: str
    events: list[Event]
    created_at: datetime
    last_attempt_at: datetime | None
    last_result: str | None


class NewWebhook(WebhookOut):
    secret: str = Field(description="Verifies the Standard Webhooks signature. Shown this once.")


@router.post("/webhooks", status_code=201)
def create_webhook(new: WebhookIn, service: TheService) -> NewWebhook:
    with service.database.write() as connection:
        return NewWebhook(**webhooks.create(connection, str(new.url), new.events)._asdict())


@router.get("/webhooks")
def list_webhooks(service: TheService, window: Paged) -> Page[WebhookOut]:
    with service.database.read() as connection:
        found, cursor = webhooks.listing(connection, window)
    return Page(items=[WebhookOut(**each._asdict()) for each in found], next_cursor=cursor)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: Serial, service: TheService) -> None:
    with service.database.write() as connection:
        webhooks.delete(connection, webhook_id)
