"""Who is calling, and what they may do."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from models.errors import Forbidden
from store import keys

Role = Literal["score", "analyst", "admin"]
_RANK: dict[Role, int] = {"score": 0, "analyst": 1, "admin": 2}


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    key_id: int | None = None

    @property
    def author(self) -> str:
        """How the audit trail names this key, even after it is revoked."""
        return self.name if self.key_id is None else f"{self.name} (key {self.key_id})"

    def require(self, role: Role) -> None:
        if _RANK[self.role] < _RANK[role]:
            raise Forbidden(f"This needs a key with the role {role!r}; yours has {self.role!r}.")


class KeyRing:
    """The valid keys, held in memory so that scoring needs no database."""

    def __init__(self, admin_key: str) -> None:
        self._admin = {keys.digest(admin_key.encode()): Caller("admin", "admin")}
        self._callers = self._admin

    def refresh(self, connection: sa.Connection) -> None:
        stored = {row.digest: Caller(row.name, row.role, row.id) for row in keys.every(connection)}
        self._callers = stored | self._admin

    def find(self, key: bytes) -> Caller | None:
        return self._callers.get(keys.digest(key))
