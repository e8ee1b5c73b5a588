"""Keeps each detector's active version loaded. The old one serves until the new one is ready."""

import logging
import threading
import time
from contextlib import suppress
from functools import lru_cache
from weakref import WeakValueDictionary

import sqlalchemy as sa

from app.serving.served import Served
from models.checkpoint import archive
from models.checkpoint.model import Model
from models.errors import BrokenCheckpoint, Conflict, NotFound, Notice, quoted
from store import detectors, downtimes, versions
from store.db.connection import Database
from store.detectors import Detector

log = logging.getLogger("anomalyd.api")

_INACTIVE_MODELS = 4
_RETRY_BROKEN_SECONDS = 10


class Untrained(Conflict):
    pass


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database
        # One for each name, since a large checkpoint takes seconds to load.
        self._locks = WeakValueDictionary[str, threading.Lock]()
        self._locks_lock = threading.Lock()
        self.served: dict[str, Served] = {}
        self.broken: dict[str, tuple[str, float]] = {}
        """Why an active version failed to load, and when."""
        self._seen: dict[str, tuple[int, int]] = {}
        self._model = lru_cache(_INACTIVE_MODELS)(self._load)

    def refresh_all(self) -> None:
        known = set(self._seen)
        with self._database.read() as connection:
            current = detectors.revisions(connection)
        for name in known | set(current):
            retry = (
                name in self.broken
                and time.monotonic() > self.broken[name][1] + _RETRY_BROKEN_SECONDS
            )
            if retry or current.get(name) != self._seen.get(name):
                self.refresh(name)

    def refresh(self, name: str) -> None:
        """Catch up with the database. Each write to a detector is followed by this."""
        with self._locks_lock:
            lock = self._locks.setdefault(name, threading.Lock())
        with lock, self._database.read() as connection:
            try:
                detector = detectors.get(connection, name)
            except NotFound:
                for known in (self.served, self.broken, self._seen):
                    known.pop(name, None)
                return
            if self._seen.get(name) == (detector.id, detector.revision) and name not in self.broken:
                return
            if served := self._serve(connection, detector):
                self.served[name] = served
            else:
                self.served.pop(name, None)
            self._seen[name] = detector.id, detector.revision

    def require(self, name: str, version: int | None = None) -> Served:
        """May load a checkpoint, so it is called off the event loop."""
        served = self.served.get(name)
        if served and version in (None, served.version):
            return served
        self.refresh(name)
        with self._database.read() as connection:
            detector = detectors.get(connection, name)
            if version is not None:
                versions.get(connection, detector.id, version)
            downtime = downtimes.of(connection, detector.id)
        if version is not None:
            return Served(detector, version, self._model(detector.id, version), downtime)
        if served := self.served.get(name):
            return served
        if name in self.broken:
            raise BrokenCheckpoint(self.broken[name][0])
        advice = "Activate one of its versions" if detector.last_version else "Train it first"
        raise Untrained(f"The detector {quoted(name)} has no active version. {advice}.")

    def _load(self, detector_id: int, version: int) -> Model:
        with self._database.read() as connection:
            return archive.load(versions.checkpoint(connection, detector_id, version))

    def _serve(self, connection: sa.Connection, detector: Detector) -> Served | None:
        old = self.served.get(detector.name)
        old = old if old and old.detector.id == detector.id else None

        def model_of(version: int) -> Model:
            if old and old.version == version:
                return old.model
            return archive.load(versions.checkpoint(connection, detector.id, version))

        active, downtime = detector.active_version, downtimes.of(connection, detector.id)
        try:
            served = Served(detector, active, model_of(active), downtime) if active else None
        except BrokenCheckpoint as error:
            cause = f"Version {active} is active, but is not served. {error}"
        else:
            self.broken.pop(detector.name, None)
            return served
        log.error(
            "a checkpoint is broken",
            extra={"fields": {"detector": detector.name, "version": active}},
        )
        self.broken[detector.name] = cause, time.monotonic()
        for version in ([old.version] if old else []) + versions.last_activated(
            connection, detector.id
        ):
            with suppress(BrokenCheckpoint, NotFound):
                return Served(
                    detector,
                    version,
                    model_of(version),
                    downtime,
                    [Notice("broken_checkpoint", cause)],
                )
        return None
