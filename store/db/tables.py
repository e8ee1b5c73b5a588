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


def _key(name: str, **options: Any) -> Column[str]:
    """Text that sorts by its bytes, as it does in polars."""
    return _required(name, Text().with_variant(Text(collation="C"), "postgresql"), **options)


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
    # Of all uploads together; null if there is none.
    Column("quality", JSON(none_as_null=True)),
)

totals = sa.Table(
    "totals",
    metadata,
    _part_of("detector", primary_key=True),
    # Ticks once for every row and every label that arrives.
    _required("clock", BigInteger, default=0),
    _required("records", BigInteger, default=0),
    _required("anomalies", BigInteger, default=0),
    _required("normal", BigInteger, default=0),
)

series = sa.Table(
    "series",
    metadata,
    _part_of("detector", primary_key=True),
    _key("name", primary_key=True),
    # Rises by one with every change. A series that is emptied stays, so it never starts over.
    _required("revision", BigInteger),
    # The latest revision that did more than add points at the end.
    _required("edited", BigInteger),
    _required("start", BigInteger),
    _required("end", BigInteger),
    _required("points", BigInteger),
    # By the server's clock: when it is silent, unless another point comes. 0 if it is not live.
    _required("due", BigInteger, server_default="0"),
    sqlite_with_rowid=False,
)

# How a series that a version never saw is judged. It outlasts the points that it came from.
loans = sa.Table(
    "loans",
    metadata,
    _part_of("detector", primary_key=True),
    _key("series", primary_key=True),
    Column("version", Integer, primary_key=True),
    _required("terms", Text),
)

uploads = _numbered(
    "uploads",
    _part_of("detector"),
    _created(),
    _required("kind", Text),
    _required("rows", BigInteger),
    _required("zeros_are_normal", Boolean),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("separator", Text),
    _required("notation", JSON),
    _required("columns", JSON),
    _required("quality", JSON),
    _required("warnings", JSON),
    _required("first_row", BigInteger, server_default="0"),
    # If it named another label column: that column, and the two settings as they were before.
    Column("label_column", Text),
    Column("settings_before", JSON(none_as_null=True)),
    sa.UniqueConstraint("detector_id", "idempotency_key"),
)

# Each row is a chunk: some rows of one origin and layout, sorted by key and time.
history = _numbered(
    "history",
    _part_of("detector"),
    _required("origin", sa.SmallInteger),
    _required("layout_digest", BigInteger),
    # How many merges by key lie behind it.
    _required("level", sa.SmallInteger),
    _required("rows", Integer),
    _key("first_key"),
    _key("last_key"),
    _required("start", BigInteger),
    _required("end", BigInteger),
    _required("first_row", BigInteger),
    _required("last_row", BigInteger),
    # Retention counts from here.
    _required("arrived_at", Instant),
    _required("layout", Text),
    # Its `row` counts from `first_row`, which is known only as the chunk is written.
    _required("keys", LargeBinary),
    _required("cells", LargeBinary),
    sa.Index("ix_history_span", "detector_id", "end", "start", "first_key", "last_key"),
)

# Only appended to. `models.history.labels` says what an entry means.
label_log = _numbered(
    "label_log",
    _part_of("detector"),
    _key("key"),
    _required("start", BigInteger),
    _required("end", BigInteger),
    Column("first_row", BigInteger),
    Column("last_row", BigInteger),
    _required("label", sa.SmallInteger),
    _required("rank", BigInteger),
    _required("change", BigInteger),
    Column("upload_id", BigInteger),
    _required("author", Text),
    _created(),
    sa.Index(None, "detector_id", "key", "end"),
    sa.Index(None, "detector_id", "change"),
    sa.Index(None, "detector_id", "id"),
)

withdrawals = sa.Table(
    "withdrawals",
    metadata,
    Column(
        "entry_id", BigInteger, sa.ForeignKey("label_log.id", ondelete="CASCADE"), primary_key=True
    ),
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
    _required("clock", BigInteger),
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
    _required("clock", BigInteger),
    Column("context_points", Integer),
    _required("options", JSON),
    _required("columns", JSON),
    _required("report", JSON),
    _required("checkpoint", LargeBinary),
    sa.UniqueConstraint("detector_id", "number"),
)


# What training found most worth a look, best first: a row, and for a series the range around it.
finds = _numbered(
    "finds",
    _part_of("version", index=True),
    _part_of("upload", nullable=True, index=True),
    _required("row", BigInteger),
    _required("key", Text),
    _required("time", BigInteger),
    Column("start", BigInteger),
    Column("end", BigInteger),
    _required("score", Double),
    Column("explanation", JSON),
    _required("record", Text),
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
    _required("kind", Text, server_default="anomaly"),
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
