"""Open, extend and close a series' incidents as its points are scored."""

import msgspec
import numpy as np
import sqlalchemy as sa

from app.serving.scored import Scored
from app.serving.served import Served
from models.arrays import Flags, Floats, Indices
from models.series.incidents import Incident, advance
from models.series.timeline import Stretch
from store import downtimes, incidents


def follow_incidents(
    connection: sa.Connection,
    served: Served,
    scored: Scored,
    stretch: Stretch,
    new: Flags,
    context: tuple[Indices, Floats],
    current: Incident | None,
) -> Incident | None:
    """Returns the incident that is open afterwards."""
    scores, (times, values) = scored.scores[stretch.rows], context
    flagged = new & (scores >= served.threshold)
    if flagged.any():
        ranges = downtimes.every(connection, served.detector.id)
        flagged &= ~downtimes.covered(ranges, stretch.series, stretch.times)
    elif current is None:
        return None
    pairs = list(zip(stretch.times[flagged].tolist(), scores[flagged].tolist(), strict=True))
    changed = advance(
        current,
        stretch.series,
        pairs,
        int(stretch.times[-1]),
        served.model.timing.step_of(stretch.series),
    )
    for incident in changed:
        if not current or incident.peak_time != current.peak_time:
            stop = int(np.searchsorted(times, incident.peak_time)) + 1
            why = served.explainer.points(stretch.series, times[:stop], values[:stop], stop - 1)[0]
            row = stretch.rows[np.searchsorted(stretch.times, incident.peak_time)]
            incident.explanation = msgspec.to_builtins(why)
            incident.record = scored.batch.records([int(row)])[0]
        if incident != current:
            incidents.save(connection, served.detector, incident)
    return changed[-1] if changed and changed[-1].open else None
