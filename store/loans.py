"""The baselines of series that a version never saw."""

from collections.abc import Iterable, Mapping
from itertools import batched

import msgspec
import sqlalchemy as sa

from models.series.newcomers import Loan
from store.db.connection import among, upsert
from store.db.tables import loans, versions

_decode = msgspec.json.Decoder(Loan).decode


def of(
    connection: sa.Connection, detector_id: int, version: int, names: Iterable[str]
) -> dict[str, Loan]:
    query = sa.select(loans.c.series, loans.c.terms).filter_by(
        detector_id=detector_id, version=version
    )
    return {name: _decode(terms) for name, terms in among(connection, query, loans.c.series, names)}


def add(connection: sa.Connection, detector_id: int, version: int, new: Mapping[str, Loan]) -> None:
    rows = [
        {"series": name, "terms": msgspec.json.encode(each).decode()} for name, each in new.items()
    ]
    insert = upsert(connection, loans).values(detector_id=detector_id, version=version)
    connection.execute(insert.on_conflict_do_nothing(), rows)


def forget(connection: sa.Connection, detector_id: int, names: Iterable[str]) -> None:
    """They are worked out again, from whichever points are then the first."""
    for some in batched(names, 1_000, strict=False):
        connection.execute(
            loans.delete().where(loans.c.detector_id == detector_id, loans.c.series.in_(some))
        )


def prune(connection: sa.Connection, detector_id: int) -> None:
    """Deletes those of versions that are gone."""
    kept = sa.select(versions.c.number).filter_by(detector_id=detector_id)
    connection.execute(
        loans.delete().where(loans.c.detector_id == detector_id, loans.c.version.not_in(kept))
    )
