"""Drop old versions and old traffic. Uploads, labeled records and their context always stay."""

from datetime import datetime, timedelta

import numpy as np
import sqlalchemy as sa

from models.arrays import UNLABELED, true_stretches
from models.series.timeline import within
from store import detectors, flagged, incidents, labels, points, tallies, versions
from store.db.tables import now
from store.detectors import Detector

_LEAST_CONTEXT = 400


def apply(connection: sa.Connection, detector_id: int) -> None:
    detector = detectors.get(connection, detector_id, lock=True)
    before = now() - timedelta(days=detector.settings.traffic_days)
    versions.prune(connection, detector)
    tallies.prune(connection, detector.id, detector.active_version or 0)
    flagged.prune(connection, detector.id, before)
    for series, last in points.last_stale(connection, detector.id, before).items():
        _prune_points(connection, detector, series, last, before)


def _prune_points(
    connection: sa.Connection, detector: Detector, series: str, last_stale: int, before: datetime
) -> None:
    active = detector.active_version and versions.get(
        connection, detector.id, detector.active_version
    )
    context = max(_LEAST_CONTEXT, active.context_points if active else 0)
    times = np.array(points.times(connection, detector.id, series))
    droppable = times <= last_stale
    droppable[-context:] = False
    log = labels.ranges(connection, detector.id, series)
    for start, end in log.filter(log["label"] != UNLABELED).select("start", "end").iter_rows():
        inside = within(times, start, end)
        droppable[max(0, inside.start - context) : inside.stop] = False
    for first, stop in true_stretches(droppable):
        span = int(times[first]), int(times[stop - 1])
        points.delete(connection, detector.id, series, *span, before)
        incidents.prune(connection, detector.id, series, *span)
