"""Copy everything from one database to an empty one. A backup is always a SQLite file."""

import sqlalchemy as sa

from store import jobs
from store.db import serials
from store.db.connection import Database
from store.db.tables import jobs as job_rows
from store.db.tables import metadata, trainers
from store.settings import SetupError

_TABLES = [table for table in metadata.sorted_tables if table is not trainers]


def is_backup(url: str) -> bool:
    return sa.inspect(Database(url).engine).has_table(job_rows.name)


def copy_all(source: Database, target: Database) -> None:
    """From one moment of the source, in one transaction of the target. Both are migrated."""
    with source.read() as reading, target.write() as writing:
        if any(writing.scalar(sa.select(sa.exists().select_from(table))) for table in _TABLES):
            raise SetupError("The target database holds data already. Restore into an empty one.")
        if not target.is_sqlite:
            writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        for table in _TABLES:
            large = any(isinstance(column.type, sa.LargeBinary) for column in table.c)
            rows = reading.execute(
                table.select(), execution_options={"yield_per": 4 if large else 5_000}
            )
            for part in rows.mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in part])
            # The highest ids may belong to rows that were deleted, and must not come again.
            if table.dialect_options["sqlite"]["autoincrement"]:
                serials.raise_to(writing, table.name, serials.last(reading, table.name))


def requeue_unfinished_jobs(database: Database) -> None:
    """The job engine's own tables are not part of a backup."""
    with database.write() as connection:
        unfinished = job_rows.update().where(job_rows.c.status.in_(jobs.UNFINISHED))
        reset = unfinished.values(status="queued", progress=0)
        for job in connection.execute(reset.returning(job_rows.c.id, job_rows.c.detector_id)).all():
            jobs.enqueue(connection, job.id, job.detector_id)
