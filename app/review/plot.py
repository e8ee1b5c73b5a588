"""A stretch of a series with its scores, thinned to what a chart can show."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.serving.loans import find_loans
from app.serving.served import Served
from models.arrays import ANOMALY, NORMAL, Flags, Floats, Indices, true_stretches
from models.history.labels import NO_ENTRIES, in_force
from models.history.rows import spans_around, spans_of
from models.series.model import SeriesModel
from models.series.timeline import Timelines
from models.table.features import Encoding, Features
from models.table.schema import NUMERIC, features_of
from store import labels
from store.detectors import Detector
from store.history import reading, totals

MOST_POINTS = 100_000
_MICROS_PER_MILLI = 1000


@dataclass
class Channel:
    """The lowest and highest value in each bucket."""

    low: list[float | None]
    high: list[float | None]


@dataclass
class Plot:
    """Times are epoch milliseconds. Ranges are [start, end] pairs, both included."""

    points: int
    truncated: bool
    """Whether the range held more points than a plot takes, so that only the latest are here."""
    times: list[float]
    """Of the first point in each bucket."""
    channels: dict[str, Channel]
    scores: list[float | None] | None
    """The highest in each bucket."""
    threshold: float | None
    flagged: list[tuple[float, float]]
    labeled_anomaly: list[tuple[float, float]]
    labeled_normal: list[tuple[float, float]]


def plot(
    connection: sa.Connection,
    detector: Detector,
    served: Served | None,
    series: str,
    span: tuple[int, int],
    buckets: int,
    wanted: list[str] | None,
) -> Plot:
    numeric = [each for each in features_of(detector.columns) if each.type in NUMERIC]
    features = served.features if served else Features([Encoding(each) for each in numeric])
    rows = reading.latest(connection, detector.id, spans_of([(series, *span)]), MOST_POINTS + 1)
    points = in_force(rows, labels.live(connection, detector.id, spans_around(rows)), detector.kind)
    truncated, points = len(points) > MOST_POINTS, points.tail(MOST_POINTS)
    times, given, scores = points["time"].to_numpy(), points["label"].to_numpy(), None
    values = reading.values(connection, detector, features, points)
    if served and len(times):
        scores = _scores(connection, served, series, times, values)
    starts = np.arange(0, len(times), max(1, -(-len(times) // buckets)))
    return Plot(
        points=len(times),
        truncated=truncated,
        times=(times[starts] / _MICROS_PER_MILLI).tolist(),
        channels={
            each.column.name: Channel(
                _thin(np.fmin, column, starts), _thin(np.fmax, column, starts)
            )
            for each, column in zip(features.encodings, values.T, strict=True)
            if each.column.type != "category" and (wanted is None or each.column.name in wanted)
        },
        scores=None if scores is None else _thin(np.fmax, scores, starts),
        threshold=served.threshold if served else None,
        flagged=_ranges(times, scores >= served.threshold) if served and scores is not None else [],
        labeled_anomaly=_ranges(times, given == ANOMALY),
        labeled_normal=_ranges(times, given == NORMAL),
    )


def _scores(
    connection: sa.Connection,
    served: Served[SeriesModel],
    series: str,
    times: Indices,
    values: Floats,
) -> Floats:
    """In the context of the stored points before them."""
    detector, model = served.detector, served.model
    [extent] = totals.extents(connection, detector.id, [series])
    before = spans_of([(series, extent.start, int(times[0]) - 1)])
    rows = reading.latest(connection, detector.id, before, model.context_points)
    context = in_force(rows, NO_ENTRIES, detector.kind)
    timelines = Timelines.of(series, np.concatenate([context["time"].to_numpy(), times]))
    known = np.concatenate([reading.values(connection, detector, served.features, context), values])
    stored, unstored = find_loans(connection, served, [extent])
    view = model.view(timelines, known, served.downtime, stored | unstored)
    return view.scores(np.arange(len(context), len(known)))


def _thin(pick: np.ufunc, values: Floats, starts: Indices) -> list[float | None]:
    return pl.Series(
        pick.reduceat(values, starts) if len(starts) else values, nan_to_null=True
    ).to_list()


def _ranges(times: Indices, flags: Flags) -> list[tuple[float, float]]:
    edges = true_stretches(flags) - np.array([0, 1])
    return [(start, end) for start, end in (times[edges] / _MICROS_PER_MILLI).tolist()]
