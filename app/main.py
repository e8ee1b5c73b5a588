"""Builds the ASGI application. `anomalyd serve` runs it."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline

from app.http import problems, routes
from app.http.gate import Gate
from app.http.routes import scoring
from app.service import Service
from store.logs import configure_logging
from store.settings import Settings

_DESCRIPTION = """
Upload unlabeled records and a few known anomalies, train, and post records for scores and verdicts.

Every `/v1` route needs `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents.
"""


def create_app() -> Gate:
    settings = Settings()
    configure_logging(settings.log_level)
    return build_app(Service(settings))


def build_app(service: Service) -> Gate:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        _stop_with_parent()
        # Neither a full collection nor a busy thread may hold the event loop up for long.
        gc.freeze()
        sys.setswitchinterval(0.001)
        yield
        service.stop()

    api = FastAPIOffline(
        title="anomalyd",
        version=version("anomalyd"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys((*problems.EXPECTED, Exception), _problem),
        generate_unique_id_function=lambda route: route.name,
    )
    routes.add_all(api)
    return Gate(api, service, direct={"score": scoring.score, "stream": scoring.stream})


def _stop_with_parent() -> None:
    """With `--workers`, a worker must not hold the port once its supervisor is killed."""
    if parent := multiprocessing.parent_process():

        def wait() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=wait, daemon=True).start()


async def _problem(_: Request, error: Exception) -> Response:
    return problems.respond(error)
