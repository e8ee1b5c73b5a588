"""Serves the dashboard's files. They hold no data; the page signs in to the API with a key."""

from importlib.resources import files

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = files("app") / "dashboard"
_POLICY = (
    "default-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "object-src 'none'",
    # The browser then refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # File names carry no version, so a browser must ask, or it would mix releases after an upgrade.
    "Cache-Control": "no-cache",
}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def mount(api: FastAPI) -> None:
    @api.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(str(_FOLDER / "index.html"), headers=_HEADERS)

    api.mount("/static", _Assets(directory=str(_FOLDER)))
