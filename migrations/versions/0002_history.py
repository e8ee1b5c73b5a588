"""Uploaded, streamed and kept rows move into one history, and labels come to point at rows."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from migrations.from_0001 import convert

revision = "0002"
down_revision = "0001"

_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_tables()
    # No table is copied to alter it: on SQLite, dropping the original would cascade.
    op.add_column("detectors", sa.Column("quality", sa.JSON))
    op.add_column(
        "uploads", sa.Column("first_row", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("uploads", sa.Column("label_column", sa.Text))
    op.add_column("uploads", sa.Column("settings_before", sa.JSON))
    op.add_column("incidents", sa.Column("kind", sa.Text, nullable=False, server_default="anomaly"))
    for table in ("jobs", "versions"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN last_label_id TO clock")
    convert(op.get_bind())
    op.execute("ALTER TABLE uploads DROP COLUMN replaces")
    for table in ("chunks", "labels", "candidates", "flagged", "series_locks", "points"):
        op.drop_table(table)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _part_of(parent: str, name: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return sa.Column(name, sa.BigInteger, key, **{"nullable": False, **options})


def _numbered(name: str, *columns: sa.Column[Any]) -> None:
    serial = sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)
    op.create_table(name, serial, *columns, sqlite_autoincrement=True)


def _create_tables() -> None:
    op.create_table(
        "totals",
        _part_of("detectors", "detector_id", primary_key=True),
        *_required(sa.BigInteger, "clock", "records", "anomalies", "normal"),
    )
    op.create_table(
        "series",
        _part_of("detectors", "detector_id", primary_key=True),
        sa.Column("name", _KEY, primary_key=True),
        *_required(sa.BigInteger, "revision", "edited", "start", "end", "points"),
        sa.Column("due", sa.BigInteger, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "loans",
        _part_of("detectors", "detector_id", primary_key=True),
        sa.Column("series", _KEY, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        *_required(sa.Text, "terms"),
    )
    _numbered(
        "history",
        _part_of("detectors", "detector_id"),
        *_required(sa.SmallInteger, "origin"),
        *_required(sa.BigInteger, "layout_digest"),
        *_required(sa.SmallInteger, "level"),
        *_required(sa.Integer, "rows"),
        *_required(_KEY, "first_key", "last_key"),
        *_required(sa.BigInteger, "start", "end", "first_row", "last_row"),
        *_required(_INSTANT, "arrived_at"),
        *_required(sa.Text, "layout"),
        *_required(sa.LargeBinary, "keys", "cells"),
    )
    op.create_index(
        "ix_history_span", "history", ["detector_id", "end", "start", "first_key", "last_key"]
    )
    _numbered(
        "label_log",
        _part_of("detectors", "detector_id"),
        *_required(_KEY, "key"),
        *_required(sa.BigInteger, "start", "end"),
        *_optional(sa.BigInteger, "first_row", "last_row"),
        *_required(sa.SmallInteger, "label"),
        *_required(sa.BigInteger, "rank", "change"),
        *_optional(sa.BigInteger, "upload_id"),
        *_required(sa.Text, "author"),
        *_required(_INSTANT, "created_at"),
    )
    for columns in (["key", "end"], ["change"], ["id"]):
        op.create_index(
            f"ix_label_log_detector_id_{'_'.join(columns)}", "label_log", ["detector_id", *columns]
        )
    op.create_table("withdrawals", _part_of("label_log", "entry_id", primary_key=True))
    _numbered(
        "finds",
        _part_of("versions", "version_id", index=True),
        _part_of("uploads", "upload_id", nullable=True, index=True),
        *_required(sa.BigInteger, "row"),
        *_required(sa.Text, "key"),
        *_required(sa.BigInteger, "time"),
        *_optional(sa.BigInteger, "start", "end"),
        *_required(sa.Double, "score"),
        *_optional(sa.JSON, "explanation"),
        *_required(sa.Text, "record"),
    )
