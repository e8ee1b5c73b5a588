"""Tallies scored traffic behind the reply, and tells the webhooks when it has drifted."""

import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from app.serving.served import Served
from models.arrays import Flags, Floats
from models.monitoring.drift import RECENT_RECORDS, Drift, Tally, measure_drift
from models.table.batch import MOST_NEW_CATEGORIES
from store import detectors, tallies, webhooks
from store.db.connection import Database
from store.db.tables import now

_TALLY_ROWS = 250
_CHECK_AFTER_SECONDS = 3
_TELL_EVERY = timedelta(days=1)


@dataclass(slots=True)
class _Seen:
    served: Served
    values: Floats
    flags: Flags
    new_categories: dict[str, list[str]]


class _Recent:
    """About the last RECENT_RECORDS rows that one detector scored."""

    def __init__(self) -> None:
        self.requests: deque[_Seen] = deque()
        self._rows = 0

    def add(self, seen: _Seen) -> None:
        self.requests.append(seen)
        self._rows += len(seen.values)
        while self._rows - len(self.requests[0].values) >= RECENT_RECORDS:
            self._rows -= len(self.requests.popleft().values)

    def tallies(self, served: Served) -> list[Tally]:
        """In small parts, so that older traffic leaves the window gradually."""
        requests = [each for each in self.requests if each.served.model is served.model]
        values = np.concatenate([each.values for each in requests])
        flags = np.concatenate([each.flags for each in requests])
        parts = [slice(start, start + _TALLY_ROWS) for start in range(0, len(values), _TALLY_ROWS)]
        made = [Tally.of(served.model.manifest, values[part], flags[part]) for part in parts]
        new = made[-1].new_categories
        for each in requests:
            for column, words in each.new_categories.items():
                new[column] = list(dict.fromkeys(new.get(column, []) + words))[:MOST_NEW_CATEGORIES]
        return made


class DriftWatch:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._recent: defaultdict[int, _Recent] = defaultdict(_Recent)
        self._unchecked: dict[int, tuple[Served, float]] = {}
        self._random = np.random.default_rng(0)

    def observe(
        self, served: Served, values: Floats, flags: Flags, new: dict[str, list[str]]
    ) -> None:
        with self._lock:
            if len(values) > RECENT_RECORDS:
                sample = self._random.choice(len(values), RECENT_RECORDS, replace=False)
                values, flags = values[sample], flags[sample]
            self._recent[served.detector.id].add(_Seen(served, values, flags, new))

    def measure(self, served: Served) -> Drift:
        with self._database.read() as connection:
            recent = tallies.recent(connection, served.detector.id, served.version)
        return measure_drift(served.model, recent, served.threshold)

    def write(self) -> None:
        with self._writing:
            with self._lock:
                pending, self._recent = self._recent, defaultdict(_Recent)
            for detector_id, recent in pending.items():
                served = recent.requests[-1].served
                new = recent.tallies(served)
                with self._database.write() as connection:
                    if detectors.exists(connection, detector_id):
                        tallies.add(connection, detector_id, served.version, new)
                _, since = self._unchecked.get(detector_id, (served, time.monotonic()))
                self._unchecked[detector_id] = served, since
            for detector_id, (served, since) in list(self._unchecked.items()):
                if time.monotonic() > since + _CHECK_AFTER_SECONDS:
                    self._tell_if_drifted(served)
                    del self._unchecked[detector_id]

    def _tell_if_drifted(self, served: Served) -> None:
        if not (drift := self.measure(served)).drifted:
            return
        found = {
            "detector": served.detector.name,
            "version": served.version,
            "columns": [each.column for each in drift.columns if each.drifted],
            "alert_rate": drift.alert_rate,
        }
        with self._database.write() as connection:
            if detectors.note_drift(connection, served.detector.id, now() - _TELL_EVERY):
                webhooks.emit(connection, "drift.found", found)
