"""What the detector is given, and which of its verdicts are judged."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from models.arrays import Flags

_FIRST_TIMESTAMP = 1_600_000_000
# The list of anomalies names this channel twice, with different ranges.
_AMBIGUOUS_CHANNEL = "P-2"
_SKAB_KNOWN_POINTS = 400


@dataclass(frozen=True)
class Case:
    """Both tables have `series`, `timestamp` in seconds, and the channels."""

    history: pl.DataFrame
    """Also has `label`: 1 for a labeled anomaly, else 0."""
    points: pl.DataFrame
    """The table to score. The flags below have one entry for each of its rows."""
    anomalous: Flags
    judged: Flags
    unlabeled_type: Flags
    """From a run whose type of fault is never labeled."""
    seed: int


def nasa(data: Path, spacecraft: str, share: float, seed: int) -> Iterator[Case]:
    """One case per channel: `share` of the anomalous points is labeled, the rest is judged."""
    listed = pl.read_csv(data / "telemanom/labeled_anomalies.csv").filter(
        pl.col("spacecraft") == spacecraft, pl.col("chan_id") != _AMBIGUOUS_CHANNEL
    )
    rng = np.random.default_rng(seed)
    for channel, ranges in listed.select("chan_id", "anomaly_sequences").iter_rows():
        with np.load(data / "telemanom/channels.npz") as arrays:
            train, test = arrays[f"train/{channel}"], arrays[f"test/{channel}"]
        position = np.arange(len(train) + len(test))
        anomalous, labeled = np.zeros((2, len(position)), bool)
        for first, last in json.loads(ranges):
            anomalous[len(train) + first : len(train) + last + 1] = True
        count = max(1, round(share * anomalous.sum()))
        labeled[rng.choice(np.flatnonzero(anomalous), count, replace=False)] = True

        points = pl.DataFrame(np.concatenate([train, test]), orient="row").with_columns(
            series=pl.lit(channel), timestamp=_FIRST_TIMESTAMP + 60 * position
        )
        history = points.with_columns(label=labeled.astype(np.int8))
        judged = (position >= len(train)) & ~labeled
        yield Case(history, points, anomalous, judged, np.zeros_like(judged), seed)


def skab(data: Path, seed: int) -> Case:
    """Two labeled valve runs, four unlabeled runs and the start of the rest; judged later on."""
    runs = {
        f"{path.parent.name}/{path.stem}": _read_skab(path)
        for folder in ("valve1", "valve2", "other")
        for path in sorted((data / "skab" / folder).glob("*.csv"))
    }
    rng = np.random.default_rng(seed)
    labeled = rng.choice([name for name in runs if "valve" in name], 2, replace=False).tolist()
    unlabeled = rng.choice(
        [name for name in runs if name not in labeled], 4, replace=False
    ).tolist()

    table = pl.concat(run.with_columns(series=pl.lit(name)) for name, run in runs.items())
    whole = pl.col("series").is_in(labeled + unlabeled)
    early = pl.int_range(pl.len()).over("series") < _SKAB_KNOWN_POINTS
    label = (pl.col("anomaly") * pl.col("series").is_in(labeled)).cast(pl.Int8)
    later = table.filter(~whole)
    return Case(
        history=table.filter(whole | early).with_columns(label=label).drop("anomaly"),
        points=later.drop("anomaly"),
        anomalous=later["anomaly"].to_numpy() == 1,
        judged=later.select(~early).to_series().to_numpy(),
        unlabeled_type=later["series"].str.starts_with("other").to_numpy(),
        seed=seed,
    )


def _read_skab(path: Path) -> pl.DataFrame:
    run = pl.read_csv(path, separator=";", try_parse_dates=True, infer_schema_length=None)
    return run.select(
        pl.exclude("datetime", "changepoint").cast(pl.Float64),
        timestamp=pl.col("datetime").dt.epoch("s"),
    )
