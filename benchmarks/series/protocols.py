"""What the detector is given, and which of its verdicts are judged."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from models.arrays import Flags

_FIRST_TIMESTAMP = 1_600_000_000
# The list of anomalies names this channel twice, with different ranges.
_AMBIGUOUS_CHANNEL = "P-2"
_SKAB_KNOWN_POINTS = 400
_PLANT_STEP, _PLANT_RUNS_APART, _PLANT_FAULT_START = 180, 3 * 86_400, 160
_PLANT_LABELED_RUNS = ("d02", "d10", "d13", "d19", "d20")

Half = Literal["both", "tuning", "confirming"]


@dataclass(frozen=True)
class Case:
    """Both tables have `series`, `timestamp` in seconds, and the channels."""

    history: pl.DataFrame
    """Also has `label`: 1 for a labeled anomaly, else 0."""
    points: pl.DataFrame
    """The table to score. The flags below have one entry for each of its rows."""
    anomalous: Flags
    judged: Flags
    seed: int
    unlabeled_type: Flags | None = None
    """From a run whose type of fault is never labeled."""


def half_of[Item](items: Sequence[Item], half: Half) -> Sequence[Item]:
    """Defaults are chosen on every other item, and the rest confirm them."""
    return items if half == "both" else items[half == "confirming" :: 2]


def wsd(data: Path, labeled: bool, half: Half, seed: int) -> Case:
    """The first half of each KPI is the history, and the second halves are judged."""
    table = pl.read_parquet(data / "wsd.parquet")
    table = table.filter(pl.col("kpi").is_in(half_of(sorted(set(table["kpi"])), half)))
    table = table.with_columns(series=pl.col("kpi").cast(pl.String)).drop("kpi")
    early = table.select((pl.int_range(pl.len()) < pl.len() // 2).over("series")).to_series()
    history = table.filter(early).with_columns(pl.col("label") * int(labeled))
    return Case(
        history, table.drop("label"), table["label"].to_numpy() == 1, ~early.to_numpy(), seed
    )


def tennessee_eastman(data: Path, labeled: bool, half: Half, seed: int) -> Case:
    """One series, whose runs lie days apart. False alarms are counted in the run with no fault."""
    faults = [f"d{number:02}_te" for number in half_of(range(22), half) if number]
    known = ["d00", *_PLANT_LABELED_RUNS * labeled]
    with np.load(data / "tep/runs.npz") as arrays:
        table = pl.concat(
            pl.DataFrame(arrays[name], orient="row").with_columns(
                series=pl.lit("plant"),
                timestamp=pl.int_range(pl.len()) * _PLANT_STEP
                + (_FIRST_TIMESTAMP + place * _PLANT_RUNS_APART),
                run=pl.lit(name),
                label=pl.lit(not name.startswith("d00"), pl.Int8),
            )
            for place, name in enumerate([*known, "d00_te", *faults])
        )
    history, later = (table.filter(pl.col("run").is_in(known) == each) for each in (True, False))
    begun = later.select(pl.int_range(pl.len()).over("run") >= _PLANT_FAULT_START).to_series()
    faulty = later["label"] == 1
    anomalous, judged = (faulty & begun).to_numpy(), (~faulty | begun).to_numpy()
    return Case(history.drop("run"), later.drop("run", "label"), anomalous, judged, seed)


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
        yield Case(history, points, anomalous, judged, seed)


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
