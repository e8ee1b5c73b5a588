"""The `ANOMALYD_*` environment. docs/configuration.md describes each setting."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class SetupError(Exception):
    """The service cannot start as it is set up."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ANOMALYD_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: Path.home() / ".anomalyd")
    database_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    max_body_mb: int = Field(1024, ge=1)
    context_mb: int = Field(384, ge=1)
    trainer_timeout: float = Field(12, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    url: str = "http://127.0.0.1:8000"
    key: SecretStr | None = None

    @property
    def admin_key_file(self) -> Path:
        return self.home / "admin.key"

    def resolve_database_url(self) -> str:
        if self.database_url is None:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = self.home.resolve() / "anomalyd.db"
            # SQLite gives its journal the same mode. Closing any handle would drop its locks.
            if not file.exists():
                file.touch(mode=0o600)
            return f"sqlite:///{file}"
        scheme, _, rest = self.database_url.get_secret_value().partition("://")
        if scheme.startswith("postgres"):
            return f"postgresql+psycopg://{rest}"
        if scheme == "sqlite":
            return f"sqlite://{rest}"
        raise SetupError("ANOMALYD_DATABASE_URL must start with postgresql:// or sqlite://.")

    def resolve_admin_key(self) -> str:
        """The key that is set, or one made at first start."""
        if self.admin_key:
            return self.admin_key.get_secret_value()
        if not self.resolve_database_url().startswith("sqlite"):
            raise SetupError("With PostgreSQL, set ANOMALYD_ADMIN_KEY to a long random secret.")
        if not self.admin_key_file.exists():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A link appears whole or not at all, and only one of two racing starts makes it.
            with (
                tempfile.NamedTemporaryFile("w", dir=self.home) as draft,
                suppress(FileExistsError),
            ):
                print(new_key(), file=draft, flush=True)
                os.link(draft.name, self.admin_key_file)
        return self.admin_key_file.read_text().strip()


def new_key() -> str:
    return f"ad_{secrets.token_urlsafe(32)}"
