"""What new points are judged against: their series' earlier points, cached between requests."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa
from cachetools import LRUCache

from app.serving.loans import find_loans
from app.serving.served import Served
from models.arrays import Flags, Floats, Indices
from models.history.labels import NO_ENTRIES, in_force
from models.history.rows import FOR_EVER, locate, spans_of
from models.series.model import SeriesModel
from models.series.newcomers import Loan
from models.series.timeline import Timelines
from models.table.features import Features
from store import detectors, incidents, labels
from store.detectors import Detector
from store.history import reading, totals
from store.history.totals import Extent

# Bounds the memory that reading takes.
_SERIES_AT_ONCE = 2_000
_BYTES_PER_ENTRY = 800


class Context(NamedTuple):
    """Of one series. It holds for as long as the series' revision is that of `extent`."""

    extent: Extent
    version: int | None
    times: Indices
    values: Floats
    """The last points; or if new ones come late, the stored points before, among and after them."""
    open_incident_end: int
    """The earliest, or FOR_EVER."""
    labeled_until: int
    has_silence: bool
    """Whether an incident of that kind is open."""
    loan: Loan | None
    """Of a series that the version never saw, once it has enough points."""
    loan_is_new: bool = False


class Outdated(Exception):
    """The request was read under settings that have changed since."""


class Contexts:
    def __init__(self, megabytes: int) -> None:
        self._lock = threading.Lock()
        self._cache = LRUCache[tuple[int, str], Context](
            megabytes << 20, lambda each: _BYTES_PER_ENTRY + each.times.nbytes + each.values.nbytes
        )
        self.contended: set[int] = set()
        """Detectors whose contexts were last found stale, as when processes share series."""

    def remember(self, detector_id: int, contexts: Iterable[Context]) -> None:
        with self._lock, suppress(ValueError):  # One alone may be larger than the cache.
            self._cache.update(((detector_id, each.extent.name), each) for each in contexts)

    def of(
        self,
        connection: sa.Connection,
        detector: Detector,
        served: Served[SeriesModel] | None,
        sent: Timelines,
    ) -> list[Context]:
        """One for each of the series that were sent."""
        version, firsts = served.version if served else None, sent.times[sent.bounds[:-1]].tolist()
        with self._lock:
            cached = [self._cache.get((detector.id, name)) for name in sent.names]
        found = {at: each for at, each in enumerate(cached) if each and each.version == version}
        usable = {at for at, each in found.items() if firsts[at] > each.extent.end}
        if detector.id in self.contended:
            extents = totals.extents(connection, detector.id, sent.names)
            stale = {at for at, each in found.items() if each.extent != extents[at]}
            usable -= stale
            if not stale:
                self.contended.discard(detector.id)
        for some in batched(
            [at for at in range(len(firsts)) if at not in usable], _SERIES_AT_ONCE, strict=False
        ):
            lasts = sent.times[sent.bounds[1:].take(some) - 1].tolist()
            wanted = [
                (sent.names[at], firsts[at], last, found.get(at))
                for at, last in zip(some, lasts, strict=True)
            ]
            found.update(zip(some, _load(connection, detector, served, wanted), strict=True))
        return [found[at] for at in range(len(firsts))]


def _load(
    connection: sa.Connection,
    detector: Detector,
    served: Served[SeriesModel] | None,
    wanted: list[tuple[str, int, int, Context | None]],
) -> Iterator[Context]:
    """For each series: its name, its first and last new time, and what was cached of it."""
    names = [name for name, *_ in wanted]
    extents = totals.extents(connection, detector.id, names)
    if detectors.get(connection, detector.id).keyed_by != detector.keyed_by:
        raise Outdated
    features, length = (
        (served.features, served.model.scorer.context) if served else (Features([]), 0)
    )
    # Whether an incident among late points is over shows in the points after them.
    ahead = (2 * served.model.timing.quiet_of(names)).tolist() if served else [0] * len(names)
    earlier, around, heads = [], [], {}
    for (name, first, last, cached), extent, reach in zip(wanted, extents, ahead, strict=True):
        start = extent.start
        if first <= extent.end:
            around.append((name, first, last + reach))
        elif cached and cached.extent.edited == extent.edited:
            start, heads[name] = cached.extent.end + 1, cached
        if length and start <= (end := min(first - 1, extent.end)):
            earlier.append((name, start, end))
    rows = reading.read(connection, detector.id, spans_of(around))
    if earlier:
        rows = pl.concat([reading.latest(connection, detector.id, spans_of(earlier), length), rows])
    points = in_force(rows, NO_ENTRIES, detector.kind)
    times, values = (
        points["time"].to_numpy(),
        reading.values(connection, detector, features, points),
    )
    places = locate(points, spans_of((name, -FOR_EVER, FOR_EVER) for name in names))
    open_ends = incidents.earliest_open(connection, detector.id, names)
    labeled = labels.last_labeled(connection, detector.id, names)
    silent = {each.series for each in incidents.open_silences(connection, detector.id, names)}
    loans, new_loans = find_loans(connection, served, extents) if served else ({}, {})
    loans |= new_loans
    for extent, start, stop in zip(extents, *(each.tolist() for each in places), strict=True):
        own = times[start:stop], values[start:stop]
        if head := heads.get(extent.name):
            own = np.concatenate([head.times, own[0]]), np.concatenate([head.values, own[1]])
        until = open_ends.get(extent.name, FOR_EVER), labeled.get(extent.name, -FOR_EVER)
        yield Context(
            extent,
            served.version if served else None,
            *own,
            *until,
            extent.name in silent,
            loans.get(extent.name),
            extent.name in new_loans,
        )


class Joined(NamedTuple):
    """The points that were sent, each among its series' context."""

    timelines: Timelines
    values: Floats
    places: Indices
    """Of each point that was sent."""
    new: Flags
    """Which of those are not stored yet. For the others, the stored values stand."""


def join(contexts: list[Context], sent: Timelines, values: Floats) -> Joined:
    places, new = np.arange(len(sent.times)), np.ones(len(sent.times), bool)
    all_times, all_values, bounds, shifts = list[Indices](), list[Floats](), [0], []
    firsts = sent.times[sent.bounds[:-1]].tolist()
    for context, first, (start, stop) in zip(
        contexts, firsts, pairwise(sent.bounds.tolist()), strict=True
    ):
        times, stored = sent.times[start:stop], len(context.times)
        if first > context.extent.end:
            all_times += context.times, times
            all_values += context.values, values[start:stop]
            shifts.append(bounds[-1] + stored - start)
            bounds.append(bounds[-1] + stored + stop - start)
            continue
        merged, order = np.unique(np.concatenate([context.times, times]), return_index=True)
        all_times.append(merged)
        all_values.append(np.concatenate([context.values, values[start:stop]])[order])
        places[start:stop] = merged.searchsorted(times)
        new[start:stop] = order[places[start:stop]] >= stored
        shifts.append(bounds[-1])
        bounds.append(bounds[-1] + len(merged))
    timelines = Timelines(sent.names, np.array(bounds), np.concatenate(all_times))
    return Joined(
        timelines, np.concatenate(all_values), places + np.array(shifts).repeat(sent.lengths), new
    )
