"""Pure ASGI around the whole API: request ids, keys, body limits, metrics and the log.

Scoring requests go from here straight to their handlers, since FastAPI's routing and dependency
solving would cost more than the scoring does.
"""

import itertools
import logging
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPMethod
from time import perf_counter

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Caller
from app.http import problems
from app.service import Service
from app.serving import metrics
from models.errors import BadInput, Unauthorized
from store.db.connection import Unavailable

log = logging.getLogger("anomalyd.api")

Handler = Callable[[Request], Awaitable[Response]]

_DETECTOR_ACTION = re.compile(r"/v1/detectors/([^/]+)/(records|anomalies|score|stream)")
_CLIENT_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_OTHER_BODY_BYTES = 32 << 20
_METHODS = frozenset(HTTPMethod)


class Gate:
    def __init__(self, api: ASGIApp, service: Service, direct: dict[str, Handler]) -> None:
        self._api, self._service, self._direct = api, service, direct
        self._process, self._serial = secrets.token_hex(4).encode(), itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._api(scope, receive, send)
        started, status, headers = perf_counter(), 0, dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _CLIENT_REQUEST_ID.fullmatch(request_id)):
            request_id = b"%s-%d" % (self._process, next(self._serial))

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        failure = None
        try:
            await self._dispatch(scope, headers, receive, send_with_id)
        except Exception as error:
            failure = None if isinstance(error, problems.EXPECTED) else error
            if not status:
                await problems.respond(error)(scope, receive, send_with_id)
        return _record(scope, request_id, status, perf_counter() - started, failure)

    async def _dispatch(
        self, scope: Scope, headers: dict[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        path, service = scope["path"], self._service
        scope["service"], scope["header_map"] = service, headers
        if path.startswith("/v1") or path == "/metrics":
            key = headers.get(b"authorization", b"")
            key = key[7:].strip() if key[:7].lower() == b"bearer " else b""
            scope["caller"] = service.keys.find(key) or await self._newly_made(key)
        if "\0" in path or b"%00" in scope["query_string"]:
            raise BadInput("The URL holds a NUL character.")
        action = _DETECTOR_ACTION.fullmatch(path)
        receive = _limited(
            receive, headers, service.max_body_bytes if action else _OTHER_BODY_BYTES
        )
        if action and scope["method"] == "POST" and (handler := self._direct.get(action[2])):
            scope["path_params"], scope["direct"] = {"name": action[1]}, action[2]
            response = await handler(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await self._api(scope, receive, send)

    async def _newly_made(self, key: bytes) -> Caller:
        """Another process may have made the key a moment ago."""
        if key.startswith(b"ad_"):
            with suppress(*Unavailable):
                await self._service.in_thread(self._service.refresh_keys)
        if caller := self._service.keys.find(key):
            return caller
        raise Unauthorized(
            "The key is not valid." if key else "Send a key as `Authorization: Bearer KEY`."
        )


def _limited(receive: Receive, headers: dict[bytes, bytes], most: int) -> Receive:
    def check(size: int) -> None:
        if size > most:
            raise HTTPException(413, f"The body is over {most >> 20:,} MiB. Send it in parts.")

    if length := headers.get(b"content-length"):
        check(int(length))
        return receive
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        check(received := received + len(message.get("body", b"")))
        return message

    return counting


def _record(
    scope: Scope, request_id: bytes, status: int, seconds: float, failure: Exception | None
) -> None:
    """Routes are named by their pattern, so no key or value of a user's gets in."""
    direct = scope.get("direct")
    route = (
        f"/v1/detectors/{{name}}/{direct}"
        if direct
        else getattr(scope.get("route"), "path", "other")
    )
    method = scope["method"] if scope["method"] in _METHODS else "other"
    metrics.count_request(method, route, status, seconds)
    routine = status < 400 and (direct or "caller" not in scope)
    level = logging.ERROR if failure else logging.DEBUG if routine else logging.INFO
    if log.isEnabledFor(level):
        fields = {
            "request_id": request_id.decode(),
            "method": method,
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "caller": scope["caller"].author if "caller" in scope else None,
        }
        log.log(level, "request", exc_info=failure, extra={"fields": fields})
