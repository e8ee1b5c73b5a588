"""Open, extend, join and close incidents as points are scored, in whatever order they come."""

from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sa

from app.serving.context import Context, Joined
from app.serving.served import Served
from models.arrays import Floats, Indices
from models.history.rows import FOR_EVER
from models.series.incidents import Advanced, Flagged, Incident, advance, known_until
from models.series.model import SeriesModel, View
from models.series.timeline import Arranged, Timelines
from models.table.batch import Batch
from store import downtimes, incidents


class Alerting(NamedTuple):
    changed: list[Advanced]
    open_ends: dict[str, int]
    """For each series that was looked at, the earliest end of its open incidents, or FOR_EVER."""


NO_ALERTING = Alerting([], {})


def follow_incidents(
    connection: sa.Connection,
    served: Served[SeriesModel],
    batch: Batch,
    sent: Arranged,
    contexts: list[Context],
    joined: Joined,
    view: View,
    scores: Floats,
) -> Alerting:
    """`scores` has one for each point that was sent."""
    timelines, detector_id = sent.timelines, served.detector.id
    flagged: Indices = np.flatnonzero(joined.new & (scores >= served.threshold))
    waiting = [at for at, each in enumerate(contexts) if each.open_incident_end < FOR_EVER]
    if not len(flagged) and not waiting:
        return NO_ALERTING
    quiet = served.model.timing.quiet_of(timelines.names).tolist()
    by_series: dict[int, list[Flagged]] = {
        at: []
        for at in waiting
        if timelines.times[timelines.bounds[at + 1] - 1] - contexts[at].open_incident_end
        > quiet[at]
    }
    flagged = _outside_downtime(connection, detector_id, timelines, flagged)
    found = zip(
        timelines.times[flagged].tolist(),
        scores[flagged].tolist(),
        view.turns(joined.places[flagged]).tolist(),
        strict=True,
    )
    for at, point in zip(timelines.owners(flagged).tolist(), found, strict=True):
        by_series.setdefault(at, []).append(Flagged(*point))
    if not by_series:
        return NO_ALERTING

    reach, stored = max(quiet), defaultdict(list)
    span = int(timelines.times.min()) - reach, int(timelines.times.max()) + reach
    for incident in incidents.near(
        connection, detector_id, [timelines.names[at] for at in by_series], *span
    ):
        stored[incident.series].append(incident)
    alerting = Alerting([], {})
    for at, pairs in by_series.items():
        series, own = timelines.names[at], slice(*timelines.bounds[at : at + 2])
        if len(new := joined.places[own][joined.new[own]]):
            onward = joined.timelines.times[new[-1] : joined.timelines.bounds[at + 1]]
            advanced = advance(
                stored[series], series, pairs, known_until(onward.tolist(), quiet[at]), quiet[at]
            )
            alerting.changed.extend(each for each in advanced if each.parts != [each.incident])
            ends = [each.incident.end for each in advanced if each.incident.open]
            alerting.open_ends[series] = min(ends, default=FOR_EVER)
    _explain_peaks(view, batch, sent, joined, [each.incident for each in alerting.changed])
    return alerting


def _outside_downtime(
    connection: sa.Connection, detector_id: int, sent: Timelines, points: Indices
) -> Indices:
    """The stored ranges decide, since the served ones can be a moment behind."""
    if not len(points) or not (downtime := downtimes.of(connection, detector_id)):
        return points
    return points[~downtime.covers(sent)[points]]


def _explain_peaks(
    view: View, batch: Batch, sent: Arranged, joined: Joined, changed: list[Incident]
) -> None:
    own = dict(sent.timelines)
    peaks = {
        own[each.series].start
        + int(sent.timelines.times[own[each.series]].searchsorted(each.peak_time)): each
        for each in changed
        if each.explanation is None
    }
    if points := sorted(peaks):
        explained = view.explanations(joined.places[points])
        records = batch.records(sent.rows[points].tolist())
        for point, why, record in zip(points, explained, records, strict=True):
            peaks[point].explanation, peaks[point].record = msgspec.to_builtins(why), record
