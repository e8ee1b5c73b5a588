"""Finds the lasting baselines of series that the served version never saw."""

from collections.abc import Iterable

import numpy as np
import sqlalchemy as sa

from app.serving.served import Served
from models.history.labels import NO_ENTRIES, in_force
from models.history.rows import spans_of
from models.series.model import SeriesModel
from models.series.newcomers import SETTLED_POINTS, Loan
from models.series.timeline import arrange
from store import loans
from store.history import reading
from store.history.totals import Extent


def find_loans(
    connection: sa.Connection, served: Served[SeriesModel], extents: Iterable[Extent]
) -> tuple[dict[str, Loan], dict[str, Loan]]:
    """Those that are stored; and those that are not yet, from their series' first stored points."""
    detector, model = served.detector, served.model
    wanted = {
        each.name: each for each in extents if each.points and model.scorer.borrows(each.name)
    }
    stored = loans.of(connection, detector.id, served.version, wanted) if wanted else {}
    due = [
        (name, each.start, each.end)
        for name, each in wanted.items()
        if name not in stored and each.points >= SETTLED_POINTS
    ]
    if not due:
        return stored, {}
    reach = 2 * SETTLED_POINTS * model.timing.step
    rows = reading.earliest(connection, detector.id, spans_of(due), SETTLED_POINTS, reach)
    points = in_force(rows, NO_ENTRIES, detector.kind)
    timelines, order, _ = arrange(points["key"], points["time"].to_numpy())
    values = reading.values(connection, detector, served.features, points)[order]
    return stored, model.view(timelines, values).settle(
        np.flatnonzero(timelines.lengths >= SETTLED_POINTS)
    )
