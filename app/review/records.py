"""A table's queue: records."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from app.review.items import LIVE_TO_WEIGH, ReviewItem, alternating, item_of
from app.serving.served import Served
from models.arrays import Floats
from models.checkpoint.reasons import deviations
from models.table.batch import read_values
from models.table.json_records import json_table
from models.table.reader import Reader
from store import flagged, labels

# Records are near-duplicates if no feature differs by more than this, in half usual ranges.
_NEAR = 0.1


def records_page(
    connection: sa.Connection, served: Served, found: list[sa.Row[Any]], offset: int, limit: int
) -> list[ReviewItem]:
    detector_id, stop = served.detector.id, offset + limit
    labeled = labels.of_records(connection, detector_id, [each.record_id for each in found])
    done = set(labeled["record_id"])
    waiting = [each for each in found if each.record_id not in done]
    unreviewed = flagged.unreviewed(connection, detector_id, LIVE_TO_WEIGH)
    newest = {each.record_id: each for each in unreviewed}
    # A label goes to the latest values under an id, so those are the ones to show.
    trained = [newest.pop(each.record_id, each) for each in waiting][:stop]
    rows = [*trained, *newest.values()]
    if not rows:
        return []
    reader = Reader(json_table([each.record for each in rows]), served.columns, strict=False)
    values = read_values(reader, served.features)
    scores = served.model.score_values(values)
    # Live records were flagged by whichever version served then, so this one judges them again.
    live = [
        row
        for row in np.argsort(-scores).tolist()
        if row >= len(trained) and scores[row] >= served.threshold
    ]
    order = alternating(_distinct(served, values, len(trained), live), list(range(len(trained))))
    return [
        item_of(
            rows[row],
            float(scores[row]),
            served.model.explain(values[row]),
            live=row >= len(trained),
        )
        for row in order[offset:stop]
    ]


def _distinct(served: Served, values: Floats, trained: int, live: list[int]) -> list[int]:
    """The live rows that are no near-duplicate of another in the queue, or of a labeled anomaly."""
    marks = served.model.manifest.reason_basis
    away = deviations(served.features.expand(values), np.array(marks.low), np.array(marks.high))
    shown = np.vstack([away[:trained], *marks.anomalies])
    kept = []
    for row in live:
        if np.abs(shown - away[row]).max(axis=1).min(initial=np.inf) > _NEAR:
            kept.append(row)
            shown = np.vstack([shown, away[row]])
    return kept
