"""Every error leaves as an RFC 9457 problem document, and is mapped to HTTP here alone."""

from http import HTTPStatus

import msgspec
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from models import errors
from store.db.connection import Unavailable

MEDIA_TYPE = "application/problem+json"
EXPECTED = (
    *(errors.Refusal, HTTPException, RequestValidationError, ClientDisconnect, OSError),
    *(IntegrityError, *Unavailable),
)
_STATUS: dict[type[Exception], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.BrokenCheckpoint: 409,
    errors.TooLarge: 413,
    errors.UnsupportedFormat: 415,
    errors.BadInput: 422,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def respond(error: Exception) -> Response:
    status, detail = _describe(error)
    headers = dict(getattr(error, "headers", None) or {})
    headers |= {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}.get(status, {})
    printable = detail.encode(errors="replace").decode()
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable)
    return Response(msgspec.json.encode(problem.model_dump()), status, headers, MEDIA_TYPE)


def _describe(error: Exception) -> tuple[int, str]:
    if isinstance(error, errors.Refusal):
        return next(status for kind, status in _STATUS.items() if isinstance(error, kind)), str(
            error
        )
    if isinstance(error, HTTPException):
        return error.status_code, str(error.detail)
    if isinstance(error, RequestValidationError):
        return 422, field_faults(error)
    if isinstance(error, IntegrityError):
        return 409, "What this request refers to was deleted meanwhile."
    if isinstance(error, ClientDisconnect):
        return 400, "The request was cut short."
    if isinstance(error, (OSError, *Unavailable)):
        if "full" in str(getattr(error, "orig", "")) or "No space" in str(error):
            return 507, "The disk is full, so nothing was stored. Free some space and try again."
        return (
            503,
            "The database is unavailable. Try again shortly.",
        )
    return (
        500,
        "Something went wrong here. The server's log has more under this reply's X-Request-Id.",
    )


def field_faults(error: RequestValidationError | ValidationError) -> str:
    def place(location: tuple[int | str, ...]) -> str:
        return ".".join(str(part) for part in location if part not in ("body", "query")) or "body"

    return "; ".join(f"{place(each['loc'])}: {each['msg']}" for each in error.errors()[:5]) + "."
