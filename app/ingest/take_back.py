"""Take an upload back."""

import sqlalchemy as sa

from models.table.cells import match_names
from store import detectors, points, uploads
from store.detectors import Detector


def take_back(connection: sa.Connection, detector: Detector, upload_id: int) -> None:
    """The upload's labels go with it, and so do the columns that only it had."""
    uploads.delete(connection, detector.id, upload_id)
    points.outdate_caches(connection, detector.id)
    names = [column.name for column in detector.inferred]
    kept = {
        name
        for each in uploads.every(connection, detector.id)
        for name in match_names(names, each.columns)
    }
    if not kept and points.count(connection, detector.id):
        kept = set(names)
    if detector.active_version:
        kept |= {
            column.name
            for column in detector.columns
            if column.role in ("id", "series", "timestamp")
        }
    detectors.update(
        connection, detector.id, inferred=[each for each in detector.inferred if each.name in kept]
    )
