"""What is noted of live traffic: metrics, drift, and flagged records for review."""

import numpy as np

from app.service import Service
from app.serving import metrics
from app.serving.scored import Scored
from app.serving.served import Served
from models.arrays import Flags
from models.errors import Notice

_BUFFER_FULL = Notice(
    "not_kept", "Too many flagged records came at once, so some are not kept for review."
)


def record_traffic(service: Service, served: Served, scored: Scored, flags: Flags) -> None:
    values = scored.batch.values
    if scored.repeats is not None:
        fresh = ~(scored.repeats | np.isnan(scored.scores))
        values, flags = values[fresh], flags[fresh]
    alerts = int(np.count_nonzero(flags))
    metrics.count_scored(served.detector.name, len(flags), alerts)
    if len(flags):
        service.drift.observe(served, values, flags, scored.batch.new_categories)
    if alerts and not scored.batch.points and served.detector.settings.keep_flagged:
        _keep_flagged(service, served, scored, np.flatnonzero(flags).tolist())


def _keep_flagged(service: Service, served: Served, scored: Scored, rows: list[int]) -> None:
    """Each kept record's result gets an id to label it by."""
    batch = scored.batch
    ids = batch.ids = batch.ids or [None] * len(batch.values)
    names = [ids[row] or served.live_id(batch.values[row]) for row in rows]
    records = zip(names, scored.scores[rows].tolist(), batch.records(rows), strict=True)
    kept = service.flagged.add(served.detector.id, list(records))
    for row, name in zip(rows[:kept], names, strict=False):
        ids[row] = name
    if kept < len(rows):
        scored.notices.append(_BUFFER_FULL)
