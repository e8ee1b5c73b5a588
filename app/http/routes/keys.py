from datetime import datetime

from pydantic import Field

from app.access import Role
from app.http.routes.common import (
    Page,
    Paged,
    Serial,
    Strict,
    TheCaller,
    TheService,
    needs,
    router_for,
)
from models.settings import Text
from store import keys

router = router_for("keys", role="score")


class KeyIn(Strict):
    name: Text = Field(examples=["checkout service"])
    role: Role


class KeyOut(KeyIn):
    id: int
    created_at: datetime


class NewKey(KeyOut):
    key: str = Field(description="Shown this once, and stored hashed.")


@router.get("/me")
def whoami(caller: TheCaller) -> KeyIn:
    """The name and role of the calling key."""
    return KeyIn(name=caller.name, role=caller.role)


@router.post("/keys", status_code=201, dependencies=needs("admin"))
def create_key(new: KeyIn, service: TheService) -> NewKey:
    with service.database.write() as connection:
        row, key = keys.create(connection, new.name, new.role)
    service.refresh_keys()
    return NewKey(id=row.id, name=row.name, role=row.role, created_at=row.created_at, key=key)


@router.get("/keys", dependencies=needs("admin"))
def list_keys(service: TheService, window: Paged) -> Page[KeyOut]:
    with service.database.read() as connection:
        found, cursor = keys.listing(connection, window)
    return Page(
        items=[KeyOut.model_validate(row, from_attributes=True) for row in found],
        next_cursor=cursor,
    )


@router.delete("/keys/{key_id}", status_code=204, dependencies=needs("admin"))
def revoke_key(key_id: Serial, service: TheService) -> None:
    """Every API process refuses the key within about a second."""
    with service.database.write() as connection:
        keys.delete(connection, key_id)
    service.refresh_keys()
