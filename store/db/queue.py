"""Hands work to trainers through DBOS, in the transaction that calls for it."""

import secrets
import time
from functools import cache
from typing import Any

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

APPLICATION = "anomalyd"
# Pinned, so that work queued by one release is taken by the next.
APPLICATION_VERSION = "1"

# Each names a queue and the one workflow on it.
TRAINING, DELIVERY = "train", "deliver"


@cache
def _client(engine: sa.Engine) -> DBOSClient:
    return DBOSClient(
        system_database_engine=engine,
        serializer=DBOSPortableJSONSerializer(),
        application_name=APPLICATION,
        lazy=True,
    )


def enqueue(
    connection: sa.Connection,
    queue: str,
    work_id: str,
    *arguments: Any,
    partition: str | None = None,
    delay: float = 0,
) -> None:
    options: EnqueueOptions = {
        "queue_name": queue,
        "workflow_name": queue,
        "workflow_id": work_id,
        "app_version": APPLICATION_VERSION,
    }
    if partition:
        options["queue_partition_key"] = partition
    if delay:
        options["delay_seconds"] = delay
    _client(connection.engine).enqueue_in_transaction(connection, options, *arguments)


def time_ordered_id() -> str:
    return f"{time.time_ns():016x}{secrets.token_hex(4)}"
