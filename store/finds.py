"""What each version's training found most worth a look. A find points at its row."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from store import uploads
from store.db.connection import update_each
from store.db.tables import finds, versions

_PLACE = ("row", "key", "time", "start", "end")


def add(connection: sa.Connection, version_id: int, found: list[dict[str, Any]]) -> None:
    # An upload may have been taken back while the job ran.
    present = {0, *uploads.existing(connection, {each["upload"] for each in found})}
    rows = [
        each | {"upload_id": each["upload"] or None} for each in found if each["upload"] in present
    ]
    if rows:
        connection.execute(finds.insert().values(version_id=version_id), rows)


def of_version(connection: sa.Connection, detector_id: int, number: int) -> list[sa.Row[Any]]:
    query = sa.select(finds).join(versions).order_by(finds.c.id)
    ours = versions.c.detector_id == detector_id, versions.c.number == number
    return list(connection.execute(query.where(*ours)))


def places(connection: sa.Connection, detector_id: int) -> list[dict[str, Any]]:
    """Of all versions' finds, each with its `id`."""
    query = sa.select(finds.c.id, *finds.c[_PLACE]).join(versions)
    return [
        row._asdict()
        for row in connection.execute(query.where(versions.c.detector_id == detector_id))
    ]


def following(found: list[dict[str, Any]], rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The finds where their rows are now. Those whose row is gone are left out."""
    ours = rows.filter(pl.col("row").is_in([each["row"] for each in found]))
    now_at = {row: (key, time) for row, key, time in ours.select("row", "key", "time").iter_rows()}

    def moved(find: dict[str, Any], key: str, time: int) -> dict[str, Any]:
        ends = [end for end in ("start", "end") if find.get(end) is not None]
        return (
            find
            | {"key": key, "time": time}
            | {end: find[end] + time - find["time"] for end in ends}
        )

    return [moved(each, *now_at[each["row"]]) for each in found if each["row"] in now_at]


def move(connection: sa.Connection, moved: list[dict[str, Any]]) -> None:
    update_each(connection, finds, moved)
