"""Opens an incident when a series or a sensor falls silent, and closes it when data returns."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from app.serving.context import Context, Joined
from app.serving.registry import Registry
from app.serving.served import Served
from models.arrays import Flags, Indices, true_stretches
from models.errors import NotFound
from models.series.incidents import Advanced, Incident, silence
from models.series.model import SeriesModel
from models.series.silence import NOT_DUE, null_lengths
from models.series.timeline import LONG_GAP_STEPS
from models.table.times import SECOND
from store import downtimes, incidents
from store.db.connection import Database, Turn
from store.history import totals

# A stop may be deleted before its end.
_LOOK_AGAIN = 60 * SECOND


def now() -> int:
    return int(time.time() * SECOND)


class SilenceWatch:
    """Finds the series whose next point is overdue. Any number of processes may run one."""

    def __init__(self, database: Database, registry: Registry) -> None:
        self._database, self._registry = database, registry

    def run(self) -> None:
        for served in list(self._registry.served.values()):
            if not served.model.manifest.timing:
                continue
            with self._database.read() as connection:
                overdue = totals.overdue(connection, served.detector.id, now())
            # A point that comes meanwhile wins.
            if overdue:
                with (
                    suppress(totals.Stale, NotFound),
                    self._database.turn(served.detector.id, shared=True) as turn,
                ):
                    _open(turn, served)


def _open(turn: Turn, served: Served[SeriesModel]) -> None:
    detector, timing, moment = served.detector, served.model.timing, now()
    downtime = downtimes.of(turn.connection, detector.id)
    revised, opened = [], []
    for extent in totals.overdue(turn.connection, detector.id, moment):
        step = int(timing.steps_of([extent.name])[0])
        ends = [end for start, end in downtime.of(extent.name) if start <= moment]
        resumed = max([extent.end, *ends])
        # After a stop, it gets its ten steps anew.
        due = min(resumed + LONG_GAP_STEPS * step, moment + _LOOK_AGAIN)
        if resumed == extent.end or due <= moment:
            opened.append(Advanced(silence(extent.name, resumed + step), []))
            due = NOT_DUE
        revised.append(extent._replace(revision=extent.revision + 1, due=due))
    totals.save(turn.write(), detector.id, revised)
    incidents.save(turn.connection, detector, opened)


def follow_silences(
    connection: sa.Connection, served: Served[SeriesModel], contexts: list[Context], joined: Joined
) -> list[Advanced]:
    """What the points that extend their series do to its silences and those of its sensors."""
    presences, timelines = served.model.timing.presences, joined.timelines
    concerned = {at for at, each in enumerate(contexts) if each.has_silence}
    if not concerned and not np.isnan(joined.values[joined.places]).any():
        return []
    columns, missing = [each.column for each in served.features.encodings], np.isnan(joined.values)
    if presences:
        missing[:, [each.optional for each in columns]] = False
        missing[served.downtime.covers(timelines)] = False
        limits = np.array([presences.of(name).null_points for name in timelines.names])
        owners = timelines.owners(joined.places)
        concerned.update(
            owners[(null_lengths(missing)[joined.places] >= limits[owners]).any(axis=1)].tolist()
        )

    stored = defaultdict[str, dict[str | None, Incident]](dict)
    for each in incidents.open_silences(
        connection, served.detector.id, [timelines.names[at] for at in concerned]
    ):
        stored[each.series][next(iter(each.sensors), None)] = each
    changed = []
    for at in sorted(concerned):
        series, own = timelines.names[at], slice(*timelines.bounds[at : at + 2])
        times, known = timelines.times[own], stored[series]
        if (first := int(times.searchsorted(contexts[at].extent.end, side="right"))) == len(times):
            continue
        if whole := known.pop(None, None):
            end = max(whole.start, int(times[first]))
            changed.append(Advanced(replace(whole, end=end, open=False), [whole]))
        for channel, limit in enumerate(presences.of(series).null_points if presences else ()):
            sensor = columns[channel].name
            going_on, blank = known.pop(sensor, None), silence(series, 0, sensor)
            changed += _follow_sensor(blank, going_on, times, missing[own, channel], first, limit)
        # The version no longer reads these sensors.
        changed += [Advanced(replace(each, open=False), [each]) for each in known.values()]
    return changed


def _follow_sensor(
    blank: Incident,
    going_on: Incident | None,
    times: Indices,
    missing: Flags,
    first: int,
    limit: int,
) -> list[Advanced]:
    """The points from `first` on are new."""
    changed = []
    if going_on and not missing[first]:
        changed.append(Advanced(replace(going_on, open=False), [going_on]))
    for start, stop in true_stretches(missing).tolist():
        if stop <= first:
            continue
        end, is_open = int(times[stop - 1]), stop == len(times)
        if going_on and start <= first:
            grown = replace(going_on, end=end, open=is_open, points=going_on.points + stop - first)
            changed.append(Advanced(grown, [going_on]))
        # Without a value before it, the sensor is not known to have been there.
        elif start > 0 and stop - start >= limit:
            began = int(times[start])
            new = replace(
                blank, start=began, peak_time=began, end=end, open=is_open, points=stop - start
            )
            changed.append(Advanced(new, []))
    return changed
