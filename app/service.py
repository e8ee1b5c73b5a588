"""The parts of one API process, and its background work."""

import os
import sys
import threading
from asyncio import get_running_loop
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import pyarrow as pa

from app.access import KeyRing
from app.serving.context import Contexts
from app.serving.dataplane import Dataplane
from app.serving.drift_watch import DriftWatch
from app.serving.flagged_buffer import FlaggedBuffer
from app.serving.registry import Registry
from app.serving.silence import SilenceWatch
from store.db.connection import Database, Unavailable
from store.db.outages import repeat
from store.history.merging import Merger
from store.settings import Settings

POLL_SECONDS = 0.25
_BULK_THREADS = 2


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.max_body_bytes = settings.max_body_mb << 20
        self.database = Database(settings.resolve_database_url())
        self.keys = KeyRing(settings.resolve_admin_key())
        self.registry = Registry(self.database)
        self.flagged = FlaggedBuffer(self.database)
        self.drift = DriftWatch(self.database)
        self.dataplane = Dataplane(
            self.database, self.flagged, self.drift, Contexts(settings.context_mb)
        )
        self._keys_lock, self._stopping = threading.Lock(), threading.Event()
        self._bulk_done = False
        self._quick = ThreadPoolExecutor(16)
        self._bulk = ThreadPoolExecutor(_BULK_THREADS, initializer=_yield_to_other_threads)

    def start(self) -> None:
        self.refresh_keys()
        self.registry.refresh_all()
        repeat(self.refresh_keys, 4 * POLL_SECONDS, self._stopping)
        repeat(self.registry.refresh_all, POLL_SECONDS, self._stopping)
        repeat(self.flagged.write, POLL_SECONDS, self._stopping)
        repeat(self.drift.write, 1, self._stopping)
        repeat(Merger(self.database).run, 1, self._stopping)
        repeat(SilenceWatch(self.database, self.registry).run, 2, self._stopping)
        repeat(self._give_memory_back, 2, self._stopping)

    def stop(self) -> None:
        self._stopping.set()
        with suppress(*Unavailable):
            self.flagged.write()
            self.drift.write()
        self.database.engine.dispose()

    def refresh_keys(self) -> None:
        with self._keys_lock, self.database.read() as connection:
            self.keys.refresh(connection)

    async def in_thread[Result](
        self, work: Callable[..., Result], *arguments: Any, bulk: bool = False
    ) -> Result:
        """`bulk` work queues for a few low-priority threads, which bounds its memory too."""
        pool = self._bulk if bulk else self._quick
        try:
            return await get_running_loop().run_in_executor(pool, work, *arguments)
        finally:
            self._bulk_done |= bulk

    def _give_memory_back(self) -> None:
        if self._bulk_done:
            self._bulk_done = False
            pa.default_memory_pool().release_unused()
            pa.system_memory_pool().release_unused()


def _yield_to_other_threads() -> None:
    if sys.platform == "linux":
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
