"""Whether recent traffic still looks like the training data."""

import math
from dataclasses import dataclass

import msgspec
import numpy as np

from models.arrays import Flags, Floats, Indices
from models.checkpoint.manifest import Manifest
from models.checkpoint.model import DriftLimits, Model
from models.monitoring.profile import Profile
from models.table.batch import MOST_NEW_CATEGORIES
from models.table.features import Encoding

RECENT_RECORDS = 2_000


class Tally(msgspec.Struct):
    """Counts over some scored records. Tallies add up, across time and processes."""

    records: int
    alerts: int
    histograms: list[list[int]]
    new_categories: dict[str, list[str]]

    @classmethod
    def of(cls, manifest: Manifest, values: Floats, flagged: Flags) -> Tally:
        columns = zip(manifest.profiles, values.T, strict=True)
        histograms = [profile.histogram(column).tolist() for profile, column in columns]
        return cls(len(values), int(flagged.sum()), histograms, {})


@dataclass
class ColumnDrift:
    column: str
    drifted: bool
    distance: float
    """From 0 to 1: the share of records that would have to change to match the training data."""
    limit: float
    outside_share: float
    """The share of values outside all that training saw, or of new categories."""
    gap_share: float
    new_categories: list[str]


@dataclass
class AlertDrift:
    drifted: bool
    recent: float | None
    expected: float


@dataclass
class Drift:
    records: int
    drifted: bool
    alert_rate: AlertDrift
    columns: list[ColumnDrift]


def measure_drift(model: Model, tallies: list[Tally], threshold: float) -> Drift:
    manifest, records = model.manifest, sum(tally.records for tally in tallies)
    enough = records >= model.drift_limits.fewest_rows
    columns = []
    for index, encoding in enumerate(manifest.features.encodings):
        name, profile = encoding.column.name, manifest.profiles[index]
        new = {word: 0 for tally in tallies for word in tally.new_categories.get(name, [])}
        drift = ColumnDrift(name, False, 0, 1, 0, 0, list(new)[:MOST_NEW_CATEGORIES])
        if records:
            histogram = np.sum([tally.histograms[index] for tally in tallies], axis=0)
            _compare(drift, encoding, profile, histogram, model.drift_limits)
        # Recent records always crowd into a few hours of the week.
        drift.drifted &= enough and encoding.column.type != "time"
        columns.append(drift)
    expected = manifest.thresholds.alert_rate_at(threshold)
    alerts = sum(tally.alerts for tally in tallies)
    usual = expected * records
    risen = enough and alerts > max(3 * usual, usual + 0.02 * records) + 5 * math.sqrt(usual + 1)
    alert_rate = AlertDrift(risen, alerts / records if records else None, expected)
    return Drift(records, risen or any(each.drifted for each in columns), alert_rate, columns)


def _compare(
    drift: ColumnDrift,
    encoding: Encoding,
    profile: Profile,
    histogram: Indices,
    limits: DriftLimits,
) -> None:
    recent, trained = int(histogram.sum()), sum(profile.counts)
    noise = math.sqrt(1 / recent + 1 / trained)
    # Chance alone passes this chi-square about once in a million.
    bins = sum(count > 0.01 * trained for count in profile.counts)
    by_chance = noise * math.sqrt(bins + 5 * math.sqrt(2 * bins) + 15) / 2
    drift.distance, drift.limit = profile.distance(histogram), max(profile.tolerance, by_chance)
    drift.outside_share = int(histogram[0] + histogram[-2]) / recent
    drift.gap_share = int(histogram[-1]) / recent
    # As many new categories are to be expected as training saw only once.
    usually_outside = limits.outside_share + encoding.counts.count(1) / trained
    drift.drifted = drift.distance > drift.limit or (
        drift.outside_share > usually_outside + 10 * noise**2
    )
