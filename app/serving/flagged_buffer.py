"""Flagged live records, written behind the reply through a bounded buffer."""

import threading

from app.serving import metrics
from store import detectors, flagged
from store.db.connection import Database

_BUFFER_BYTES = 32 << 20

# A record's id, its score and its JSON.
Flagged = tuple[str, float, str]


class FlaggedBuffer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._rows: list[tuple[int, Flagged]] = []
        self._bytes = 0

    def add(self, detector_id: int, rows: list[Flagged]) -> int:
        """How many of the rows there was room for."""
        kept = 0
        with self._lock:
            while kept < len(rows) and self._bytes < _BUFFER_BYTES:
                self._rows.append((detector_id, rows[kept]))
                self._bytes += len(rows[kept][2])
                kept += 1
        if kept < len(rows):
            metrics.dropped_flagged.inc(len(rows) - kept)
        return kept

    def write(self) -> None:
        """Rows leave the buffer only once they are committed."""
        with self._writing:
            if not (pending := self._rows[:]):
                return
            with self._database.write() as connection:
                for detector_id in sorted({owner for owner, _ in pending}):
                    if detectors.exists(connection, detector_id):
                        rows = [row for owner, row in pending if owner == detector_id]
                        flagged.add(connection, detector_id, rows)
            with self._lock:
                del self._rows[: len(pending)]
                self._bytes -= sum(len(row[2]) for _, row in pending)
