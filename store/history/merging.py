"""Merge chunks, so that reading a key takes few of them however its rows arrived.

Small chunks are joined until they are full. Full ones that share keys are dealt out again, so that
each holds fewer keys over a longer time. Live rows merge only with those of the same day, which
then expire together.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import sqlalchemy as sa

from models.history.rows import LIVE
from store.db.connection import Database
from store.db.tables import detectors, history, now, totals
from store.history import chunks
from store.history.editing import repacked
from store.history.totals import Stale

# This many chunks make a merge worth its cost. Each row is then rewritten a few times in all.
_SMALL_FAN_IN, _FULL_FAN_IN = 8, 4
_MOST_SMALL, _MOST_FULL = 2_000, 32
_FULL_BYTES = 512 << 10
_DESCRIBED = sa.select(
    *history.c["id", "origin", "layout_digest", "level", "rows", "first_key", "last_key"],
    history.c.arrived_at,
    sa.func.length(history.c.cells).label("size"),
)


class Merger:
    """Every API process has one. They take turns."""

    def __init__(self, database: Database) -> None:
        self._database, self._merged_at = database, dict[int, tuple[int, int]]()

    def run(self) -> None:
        with self._database.read() as connection:
            query = sa.select(detectors.c.id, detectors.c.revision, totals.c.clock).join(totals)
            states = {row.id: (row.revision, row.clock) for row in connection.execute(query)}
        for detector_id, state in states.items():
            if state != self._merged_at.get(detector_id):
                with self._database.sole_merger(detector_id) as ours:
                    if ours and not merge(self._database, detector_id):
                        self._merged_at[detector_id] = state


def merge(database: Database, detector_id: int) -> bool:
    """Does the merges that are due, and says whether there were any."""
    recent = history.c.arrived_at > now() - timedelta(days=2)
    query = _DESCRIBED.where(
        history.c.detector_id == detector_id, history.c.origin.not_in(LIVE) | recent
    )
    families: defaultdict[tuple[Any, ...], list[Any]] = defaultdict(list)
    with database.read() as connection:
        for chunk in connection.execute(query):
            day = chunk.arrived_at.date() if chunk.origin in LIVE else None
            families[chunk.origin, chunk.layout_digest, day].append(chunk)
    due = [
        each
        for (*_, day), family in families.items()
        for each in _due(family, complete=day not in (None, now().date()))
    ]
    for ids, level in due:
        with database.read() as connection:
            merged = repacked(connection, chunks.rows_of(connection, ids))
        # Someone else may have merged or removed some of them meanwhile.
        with suppress(Stale), database.turn(detector_id) as turn:
            if not chunks.delete(turn.write(), ids):
                raise Stale
            chunks.add(
                turn.connection, detector_id, [each._replace(level=level) for each in merged]
            )
    return bool(due)


def _due(family: list[sa.Row[Any]], *, complete: bool) -> Iterator[tuple[list[int], int]]:
    """Groups of chunks, each with the level of its outcome. A `complete` family grows no more."""
    small = sorted(filter(_is_small, family), key=lambda chunk: chunk.rows)[:_MOST_SMALL]
    small = small[
        : np.searchsorted(np.cumsum([each.rows for each in small]), _MOST_FULL * chunks.FULL_ROWS)
    ]
    # A chunk waits until the smaller ones add up to its size, lest it be rewritten for every row.
    while small and not complete and 2 * small[-1].rows > sum(each.rows for each in small):
        small.pop()
    if len(small) >= (2 if complete else _SMALL_FAN_IN):
        yield [each.id for each in small], 0
    mixed = [each for each in family if not _is_small(each) and each.first_key != each.last_key]
    for level in {each.level for each in mixed}:
        for group in _sharing_keys([each for each in mixed if each.level == level]):
            yield [each.id for each in group], level + 1


def _is_small(chunk: sa.Row[Any]) -> bool:
    return chunk.rows < chunks.FULL_ROWS // 4 and chunk.size < _FULL_BYTES


def _sharing_keys(full: list[sa.Row[Any]]) -> Iterator[list[sa.Row[Any]]]:
    """Groups in which some key lies inside every chunk's range."""
    group: list[sa.Row[Any]] = []
    for chunk in sorted(full, key=lambda each: (each.first_key, each.id)):
        sharing = [each for each in group if each.last_key > chunk.first_key]
        if len(group) >= _FULL_FAN_IN and (len(sharing) < len(group) or len(group) == _MOST_FULL):
            yield group
            sharing = []
        group = [*sharing, chunk]
    if len(group) >= _FULL_FAN_IN:
        yield group
