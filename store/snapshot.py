"""Everything that one training job learns from, read at one moment."""

import numpy as np
import sqlalchemy as sa

from models.arrays import UNLABELED
from models.history.rows import Origin, covered
from models.history.snapshot import Snapshot
from models.table.cells import match_names
from store import downtimes, incidents, labels
from store.detectors import Detector
from store.history import reading


def take(connection: sa.Connection, detector: Detector) -> Snapshot:
    rows = labels.records_in(connection, detector, None).drop("entry")
    if (stopped := downtimes.cover(downtimes.every(connection, detector.id), rows)).any():
        rows = rows.filter(~stopped)
    alerted = (
        covered(rows, incidents.spans(connection, detector.id, "anomaly"))
        & (rows["label"] == UNLABELED).to_numpy()
    )
    tables, positions, start = [], np.empty(len(rows), np.int64), 0
    places = rows.select("chunk", "place").with_row_index()
    for origin, _, table, ours, _ in reading.cells(connection, places, detector.settings.notation):
        position = ours["position"].to_numpy()
        # Few of the kept rows have a label, and the others must not sway how columns are read.
        if origin == Origin.KEPT:
            table, position = table.take(position), np.arange(len(position))
        positions[ours["index"].to_numpy()] = start + position
        tables.append(table)
        start += table.height
    names = [column.name for column in detector.columns]
    trusted = set(match_names(list(detector.settings.column_types), names).values())
    rows = rows.drop("origin", "chunk", "place").with_columns(position=positions, alerted=alerted)
    return Snapshot(
        detector.kind.name, detector.columns, tables, rows, trusted, detector.cycle_zone
    )
