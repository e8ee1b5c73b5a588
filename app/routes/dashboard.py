"""Serves the dashboard's files. They hold no data; the page signs in to the API with a key."""

from importlib.resources import files

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_FOLDER = files("app") / "dashboard"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def mount(api: FastAPI) -> None:
    @api.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(str(_FOLDER / "index.html"), headers=_HEADERS)

    api.mount("/static", StaticFiles(directory=str(_FOLDER)))
