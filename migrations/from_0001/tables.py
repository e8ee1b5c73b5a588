"""The tables as they stand during the migration, whatever later revisions make of them."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

import msgspec
import polars as pl
import sqlalchemy as sa

from models.kinds import KINDS
from models.settings import DetectorSettings
from models.table.schema import Column
from models.table.times import to_micros
from store.db.connection import frame


class Tables:
    """One detector's part of them."""

    def __init__(
        self, connection: sa.Connection, metadata: sa.MetaData, detector: sa.Row[Any]
    ) -> None:
        self.connection, self._tables, self.detector = connection, metadata.tables, detector
        self.kind = KINDS[detector.kind]
        self.settings = DetectorSettings(**detector.settings)
        self.columns = self.kind.columns(
            msgspec.convert(detector.inferred, list[Column]), self.settings
        )

    def __getitem__(self, name: str) -> sa.Table:
        return self._tables[name]

    def query(self, name: str, *columns: str) -> sa.Select[Any]:
        table = self[name]
        query = sa.select(*table.c[columns]) if columns else table.select()
        return query.where(table.c.detector_id == self.detector.id).order_by(*table.primary_key)

    def all(self, name: str, *columns: str) -> list[Any]:
        return list(self.connection.execute(self.query(name, *columns)))

    def frame(self, name: str, **schema: Any) -> pl.DataFrame:
        found = frame(self.all(name, *schema), schema | {"created_at": pl.Object})
        return found.with_columns(
            created_at=pl.Series(list(map(to_micros, found["created_at"])), dtype=pl.Int64)
        )

    def insert(self, name: str, rows: Iterable[dict[str, Any]]) -> None:
        insert = self[name].insert()
        if "detector_id" in self[name].c:
            insert = insert.values(detector_id=self.detector.id)
        for some in batched(rows, 20_000, strict=False):
            self.connection.execute(insert, some)
