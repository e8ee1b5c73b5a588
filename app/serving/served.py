"""A detector as this process serves it. It is replaced whole, never changed."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec

from models.arrays import Floats
from models.checkpoint.model import Model
from models.errors import Notice
from models.series.downtime import NO_DOWNTIME, Downtime
from models.table.batch import Batch, read_batch
from models.table.cells import Table
from models.table.features import Features
from models.table.quick_json import QuickJson
from models.table.schema import Column, Notation
from store.detectors import Detector


@dataclass(frozen=True)
class Served[M: Model = Any]:
    detector: Detector
    version: int
    model: M
    downtime: Downtime = NO_DOWNTIME
    notices: list[Notice] = field(default_factory=list)

    @cached_property
    def is_live(self) -> bool:
        """False for a version that a request only tries out."""
        return bool(self.notices) or self.version == self.detector.active_version

    @cached_property
    def threshold(self) -> float:
        return self.detector.threshold.resolve(self.model.manifest.thresholds)

    @cached_property
    def features(self) -> Features:
        """The version's own, with the settings that apply at once."""
        optional = {column.name for column in self.detector.columns if column.optional}
        encodings = [
            msgspec.structs.replace(
                each, column=self._current(each.column, each.column.name in optional)
            )
            for each in self.model.manifest.features.encodings
        ]
        return Features(encodings)

    @cached_property
    def columns(self) -> list[Column]:
        keys = [
            each for each in self.detector.columns if each.role in ("id", "series", "timestamp")
        ]
        return [each.column for each in self.features.encodings] + [
            self._current(each) for each in keys
        ]

    def _current(self, column: Column, optional: bool = False) -> Column:
        zone = Notation(timezone=self.detector.settings.timezone)
        return replace(column, optional=optional, notation=zone.otherwise(column.notation))

    @cached_property
    def quick_json(self) -> QuickJson:
        return QuickJson(self.columns, self.features)

    def batch_of(self, table: Table) -> Batch:
        """The table's rows, typed for this version."""
        return read_batch(table, self.columns, self.features, self.detector.settings.notation)

    def live_id(self, values: Floats) -> str:
        """Names a record that came without an id. The same values get the same name."""
        return (
            "live-" + hashlib.blake2b(values.tobytes(), digest_size=8, key=self._coding).hexdigest()
        )

    @cached_property
    def _coding(self) -> bytes:
        meaning = [(each.column.name, each.categories) for each in self.features.encodings]
        return hashlib.sha256(msgspec.json.encode(meaning)).digest()
