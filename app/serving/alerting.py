"""Open, extend and close a series' incidents as its points are scored."""

import msgspec
import numpy as np
import sqlalchemy as sa

from app.serving.served import Served, Tail
from models.arrays import Flags, Indices
from models.checkpoint.model import Scored
from models.series.incidents import Incident, advance
from models.series.timeline import Timelines
from models.table.batch import Batch
from store import downtimes, incidents


def follow_incidents(
    connection: sa.Connection,
    served: Served,
    batch: Batch,
    scored: Scored,
    series: str,
    rows: Indices,
    new: Flags,
    tail: Tail,
) -> Incident | None:
    """Returns the incident that is open afterwards."""
    assert batch.points
    scores, sent, current = scored.scores[rows], batch.points.times[rows], tail.incident
    flagged = new & (scores >= served.threshold)
    if flagged.any():
        ranges = downtimes.every(connection, served.detector.id)
        flagged &= ~downtimes.covered(ranges, series, sent)
    elif current is None:
        return None
    pairs = list(zip(sent[flagged].tolist(), scores[flagged].tolist(), strict=True))
    changed = advance(
        current,
        series,
        pairs,
        int(sent[-1]),
        served.model.timing.steps_of([series])[0],
    )
    for incident in changed:
        if not current or incident.peak_time != current.peak_time:
            peak = tail.times.searchsorted([incident.peak_time])
            [why] = served.model.explain_points(Timelines.of(series, tail.times), tail.values, peak)
            row = rows[np.searchsorted(sent, incident.peak_time)]
            incident.explanation = msgspec.to_builtins(why)
            incident.record = batch.records([int(row)])[0]
        if incident != current:
            incidents.save(connection, served.detector, incident)
    return changed[-1] if changed and changed[-1].open else None
