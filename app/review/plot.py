"""A stretch of a series with its scores, thinned to what a chart can show."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.serving.served import Served
from models.arrays import ANOMALY, NORMAL, Flags, Floats, Indices, true_stretches
from models.series.timeline import Timelines
from models.table.features import Encoding, Features
from models.table.schema import features_of
from store import history, labels
from store.detectors import Detector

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
    numeric = [each for each in features_of(detector.columns) if each.type in ("number", "boolean")]
    features = served.features if served else Features([Encoding(each) for each in numeric])
    context = served.model.context_points if served else 0
    start = history.start_of_last(connection, detector, series, span, MOST_POINTS)
    all_times, values = history.read(
        connection, detector, features, series, (start, span[1]), context
    )
    first = int(np.searchsorted(all_times, start))
    times = all_times[first:]
    scores = (
        served.model.score_points(
            Timelines.of(series, all_times), values, np.arange(first, len(values))
        )
        if served and len(times)
        else None
    )
    given, _ = labels.paint(
        pl.DataFrame({"time": times}).with_columns(series=pl.lit(series)),
        labels.ranges(connection, detector.id, series),
    )
    starts = np.arange(0, len(times), max(1, -(-len(times) // buckets)))
    return Plot(
        points=len(times),
        truncated=start > span[0],
        times=(times[starts] / _MICROS_PER_MILLI).tolist(),
        channels={
            each.column.name: Channel(
                _thin(np.fmin, column, starts), _thin(np.fmax, column, starts)
            )
            for each, column in zip(features.encodings, values[first:].T, strict=True)
            if each.column.type != "category" and (wanted is None or each.column.name in wanted)
        },
        scores=None if scores is None else _thin(np.fmax, scores, starts),
        threshold=served.threshold if served else None,
        flagged=_ranges(times, scores >= served.threshold) if served and scores is not None else [],
        labeled_anomaly=_ranges(times, given == ANOMALY),
        labeled_normal=_ranges(times, given == NORMAL),
    )


def _thin(pick: np.ufunc, values: Floats, starts: Indices) -> list[float | None]:
    return pl.Series(
        pick.reduceat(values, starts) if len(starts) else values, nan_to_null=True
    ).to_list()


def _ranges(times: Indices, flags: Flags) -> list[tuple[float, float]]:
    edges = true_stretches(flags) - np.array([0, 1])
    return [(start, end) for start, end in (times[edges] / _MICROS_PER_MILLI).tolist()]
