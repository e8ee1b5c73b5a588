"""Made-up data whose anomalies overlap the usual records, so that models have their real size."""

import numpy as np
import polars as pl

from benchmarks.service import Api

FIRST_SECOND = 1_700_000_000
Row = tuple[str, str]


def records(rows: int, columns: int, seed: int, anomalous: float = 0.02) -> pl.DataFrame:
    mixing = np.random.default_rng(0).normal(size=(columns, columns)) / np.sqrt(columns)
    random = np.random.default_rng(seed)
    values = random.standard_t(8, (rows, columns)) @ mixing
    values[random.random(rows) < anomalous, :4] += 2.5
    return pl.DataFrame((50 + 10 * values).round(4), [f"column_{each}" for each in range(columns)])


def points(start: int, stop: int) -> pl.DataFrame:
    """Eight channels, one point a second, with a fault every 2,000 points."""
    seconds = np.arange(start, stop)
    values = np.sin(seconds[:, None] / (20 + np.arange(8)))
    values += np.random.default_rng(start).normal(0, 0.2, values.shape)
    values[seconds % 2_000 >= 1_950, :2] += 2
    frame = pl.DataFrame(values.round(4), [f"sensor_{each}" for each in range(8)])
    return frame.with_columns(timestamp=FIRST_SECOND + seconds)


def load_table(api: Api, name: str, rows: int, columns: int, seed: int = 1) -> None:
    api.post("/detectors", {"name": name})
    api.post_frame(f"/detectors/{name}/records", records(rows, columns, seed))
    api.post_frame(f"/detectors/{name}/anomalies", records(20, columns, seed + 1_000, anomalous=1))


def load_series(api: Api, name: str, length: int) -> None:
    api.post("/detectors", {"name": name, "kind": "timeseries"})
    api.post_frame(f"/detectors/{name}/records", points(0, length))
    fault = {"start": FIRST_SECOND + 1_950, "end": FIRST_SECOND + 1_999, "label": "anomaly"}
    api.post(f"/detectors/{name}/labels", {"labels": [fault]})


def train(api: Api, name: str) -> None:
    job = api.train(name)
    if not job["activated"]:
        raise RuntimeError(job)
