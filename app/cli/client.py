"""The API, as the client commands call it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx

from store.settings import Settings

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_POLL_SECONDS = 0.1


class ApiError(Exception):
    pass


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url = url.rstrip("/")
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(None, connect=10),
        )

    @classmethod
    def from_environment(cls) -> Client:
        settings = Settings()
        if settings.key:
            return cls(settings.url, settings.key.get_secret_value())
        # This machine's own admin key is never sent to another one.
        if httpx.URL(settings.url).host in _LOOPBACK:
            if settings.admin_key:
                return cls(settings.url, settings.admin_key.get_secret_value())
            if settings.admin_key_file.exists():
                return cls(settings.url, settings.admin_key_file.read_text().strip())
        raise ApiError("There is no key to use. Start `anomalyd serve` here, or set ANOMALYD_KEY.")

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        if "params" in options:
            options["params"] = {name: value for name, value in options["params"].items() if value}
        try:
            reply = self.http.request(method, f"/v1{path}", **options)
        except httpx.TransportError as error:
            advice = "Start `anomalyd serve`, or set ANOMALYD_URL."
            raise ApiError(f"No answer from {self.url} ({error}). {advice}") from error
        if not reply.is_success:
            is_problem = "problem+json" in reply.headers.get("content-type", "")
            raise ApiError(reply.json()["detail"] if is_problem else f"HTTP {reply.status_code}")
        return reply

    def get(self, path: str, **params: Any) -> Any:
        return self.send("GET", path, params=params).json()

    def post(self, path: str, body: Any = None, **params: Any) -> Any:
        return self.send("POST", path, json=body, params=params).json()

    def post_file(
        self, path: str, file: Path, accept: str = "application/json", **params: Any
    ) -> httpx.Response:
        with file.open("rb") as content:
            files = {"file": (f"table{''.join(file.suffixes[-2:]) or '.csv'}", content)}
            return self.send("POST", path, files=files, params=params, headers={"Accept": accept})

    def wait_for(self, job: Any, on_change: Callable[[Any], None] = lambda _: None) -> Any:
        while job["status"] in ("queued", "running"):
            on_change(job)
            time.sleep(_POLL_SECONDS)
            job = self.get(f"/jobs/{job['id']}")
        return job
