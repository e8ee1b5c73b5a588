"""Flagged live records, written behind the reply through a bounded buffer."""

import threading
from collections import defaultdict

import msgspec

from app.serving import metrics
from models.history.layout import Layout
from models.history.rows import Origin
from store import detectors
from store.db.connection import Database
from store.history import chunks
from store.history.editing import NEXT_TICK, Plan

_BUFFER_BYTES = 32 << 20
_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

# A record's id and its JSON.
type Flagged = tuple[str, str]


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
                self._bytes += len(rows[kept][1])
                kept += 1
        if kept < len(rows):
            metrics.dropped_flagged.inc(len(rows) - kept)
        return kept

    def write(self) -> None:
        """Rows leave the buffer only once they are committed."""
        with self._writing:
            if not (pending := self._rows[:]):
                return
            plans = {
                detector_id: _plan([row for owner, row in pending if owner == detector_id])
                for detector_id in sorted({owner for owner, _ in pending})
            }
            # A kept row counts for nothing until it is labeled, so it needs no turn.
            with self._database.write() as connection:
                for detector_id, plan in plans.items():
                    if detectors.exists(connection, detector_id):
                        plan.write(connection, detector_id)
            with self._lock:
                del self._rows[: len(pending)]
                self._bytes -= sum(len(row[1]) for _, row in pending)


def _plan(rows: list[Flagged]) -> Plan:
    by_columns: defaultdict[frozenset[str], list[Flagged]] = defaultdict(list)
    for record_id, record in dict(rows).items():
        by_columns[frozenset(_decode_names(record))].append((record_id, record))
    plan = Plan()
    for columns, alike in by_columns.items():
        ids, records = map(list, zip(*alike, strict=True))
        first_row, layout = NEXT_TICK + plan.ticks, Layout(sorted(columns))
        plan.added += chunks.pack_json(ids, [0] * len(ids), records, first_row, Origin.KEPT, layout)
        plan.ticks += len(ids)
    return plan
