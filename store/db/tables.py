"""Every table. Times of series are microseconds since 1970; large columns come last."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class Instant(sa.TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value if value.tzinfo else value.replace(tzinfo=UTC)).astimezone(UTC)


def now() -> datetime:
    return datetime.now(UTC)


def _numbered(name: str, *parts: Any) -> sa.Table:
    """A table whose ids only ever rise, even after a delete."""
    serial = Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    return sa.Table(name, metadata, serial, *parts, sqlite_autoincrement=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _part_of(table: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    parent = sa.ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", BigInteger, parent, nullable=nullable, **options)


def _created() -> Column[datetime]:
    return _required("created_at", Instant, default=now)


detectors = _numbered(
    "detectors",
    _required("name", Text, unique=True),
    _required("kind", Text),
    _created(),
    # Rises with every change that API processes must pick up.
    _required("revision", BigInteger, default=0),
    Column("active_version", Integer),
    _required("last_version", Integer, default=0),
    Column("next_retrain_at", Instant),
    Column("drift_told_at", Instant),
    _required("threshold", JSON),
    _required("settings", JSON),
    _required("inferred", JSON, default=list),
)

uploads = _numbered(
    "uploads",
    _part_of("detector"),
    _created(),
    _required("kind", Text),
    _required("rows", BigInteger),
    _required("replaces", Boolean),
    _required("zeros_are_normal", Boolean),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("separator", Text),
    _required("notation", JSON),
    _required("columns", JSON),
    _required("quality", JSON),
    _required("warnings", JSON),
    sa.UniqueConstraint("detector_id", "idempotency_key"),
)

chunks = _numbered(
    "chunks",
    _part_of("upload", index=True),
    _required("keys", LargeBinary),
    _required("cells", LargeBinary),
)

# A log: the latest row for a record or a time wins.
labels = _numbered(
    "labels",
    _part_of("detector"),
    _part_of("upload", nullable=True, index=True),
    Column("record_id", Text),
    Column("series", Text),
    Column("start", BigInteger),
    Column("end", BigInteger),
    _required("label", sa.SmallInteger),
    _required("author", Text),
    _created(),
    sa.Index(None, "detector_id", "record_id"),
)

jobs = sa.Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _part_of("detector", index=True),
    _required("status", Text, default="queued", index=True),
    _required("progress", Double, default=0),
    # Counts the trainers that took the job; only the latest may write to it.
    _required("attempts", Integer, default=0),
    _required("author", Text),
    _required("last_label_id", BigInteger),
    _created(),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    Column("version", Integer),
    Column("activated", Boolean),
    Column("reason", Text),
    Column("error", Text),
    _required("options", JSON),
    _required("warnings", JSON, default=list),
)

versions = _numbered(
    "versions",
    _part_of("detector"),
    _required("number", Integer),
    _required("job_id", Text, unique=True),
    _created(),
    _required("last_label_id", BigInteger),
    Column("context_points", Integer),
    _required("options", JSON),
    _required("columns", JSON),
    _required("report", JSON),
    _required("checkpoint", LargeBinary),
    sa.UniqueConstraint("detector_id", "number"),
)

# What training found most worth a look, best first.
candidates = _numbered(
    "candidates",
    _part_of("version", index=True),
    _part_of("upload", nullable=True, index=True),
    Column("record_id", Text),
    Column("series", Text),
    Column("start", BigInteger),
    Column("end", BigInteger),
    _required("score", Double),
    Column("explanation", JSON),
    _required("record", Text),
)

flagged = _numbered(
    "flagged",
    _part_of("detector"),
    _required("record_id", Text),
    _required("score", Double),
    _created(),
    _required("record", Text),
    sa.UniqueConstraint("detector_id", "record_id"),
)

tallies = _numbered(
    "tallies",
    _part_of("detector"),
    _required("version", Integer),
    _required("records", Integer),
    _created(),
    _required("tally", LargeBinary),
    sa.Index(None, "detector_id", "version"),
)

# A stream request locks its series here, and learns whether its cached context is still good.
series_locks = sa.Table(
    "series_locks",
    metadata,
    _part_of("detector", primary_key=True),
    Column("series", Text, primary_key=True),
    _required("revision", BigInteger),
)

points = sa.Table(
    "points",
    metadata,
    _part_of("detector", primary_key=True),
    Column("series", Text, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    _created(),
    _required("record", Text),
    sqlite_with_rowid=False,
)

incidents = _numbered(
    "incidents",
    _part_of("detector"),
    _required("series", Text),
    _required("start", BigInteger),
    _required("end", BigInteger),
    _required("open", Boolean),
    _required("points", Integer),
    _required("peak_time", BigInteger),
    _required("peak_score", Double),
    _required("explanation", JSON),
    _required("record", Text),
    sa.Index(None, "detector_id", "series", "open"),
)

downtimes = _numbered(
    "downtimes",
    _part_of("detector", index=True),
    Column("series", Text),
    _required("start", BigInteger),
    _required("end", BigInteger),
    Column("note", Text),
)

changes = _numbered(
    "changes",
    _part_of("detector", index=True),
    _created(),
    _required("author", Text),
    _required("action", Text),
    _required("detail", JSON),
)

keys = _numbered(
    "keys",
    _required("name", Text),
    _required("role", Text),
    _required("digest", Text, unique=True),
    _created(),
)

webhooks = _numbered(
    "webhooks",
    _required("url", Text),
    _required("secret", Text),
    _required("events", JSON),
    _created(),
    Column("last_attempt_at", Instant),
    Column("last_result", Text),
)

trainers = sa.Table(
    "trainers",
    metadata,
    Column("id", Text, primary_key=True),
    _required("host", Text),
    _required("seen_at", Instant),
)
