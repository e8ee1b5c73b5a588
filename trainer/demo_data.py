"""Writes the demo's files into a folder: `python -m trainer.demo_data FOLDER`."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer

_HISTORY_MINUTES, _LIVE_MINUTES = 4_320, 720


def write_biopsies(folder: Path) -> None:
    """Mostly benign samples with a few malignant ones hidden among them, and 8 known ones."""
    data = load_breast_cancer()
    samples = pl.DataFrame(data.data, data.feature_names.tolist()).select(
        pl.format("S{}", pl.int_range(1001, 1001 + pl.len())).alias("sample"),
        pl.all(),
        diagnosis=pl.Series(data.target_names[data.target]),
    )
    shuffled = samples[np.random.default_rng(0).permutation(len(samples))]
    benign, malignant = (shuffled.filter(diagnosis=each) for each in ("benign", "malignant"))
    pl.concat([benign[:260], malignant[:10]]).sort("sample").drop("diagnosis").write_csv(
        folder / "biopsies.csv"
    )
    malignant[10:18].drop("diagnosis").write_csv(folder / "malignant.csv")
    pl.concat([benign[260:], malignant[18:28]]).sort("sample").write_csv(
        folder / "new-biopsies.csv"
    )


def write_pump(folder: Path) -> None:
    """Three days of history and half a day more, one point a minute."""
    minutes = np.arange(_HISTORY_MINUTES + _LIVE_MINUTES)
    noise = np.random.default_rng(0).normal(size=(4, len(minutes)))

    def during(start: int, length: int) -> np.ndarray:
        return (minutes >= start) & (minutes < start + length)

    load = np.sin(2 * np.pi * minutes / 240)
    labeled = during(1_500, 60)
    blocked = labeled | during(3_100, 45) | during(_HISTORY_MINUTES + 150, 50)
    worn = during(_HISTORY_MINUTES + 450, 70)
    pump = pl.DataFrame(
        {
            "timestamp": [
                datetime(2024, 3, 1) + timedelta(minutes=each) for each in minutes.tolist()
            ],
            "pressure": 4.1 + 0.2 * load + 0.05 * noise[0] + 0.8 * blocked,
            "flow": 32 + 1.5 * load + 0.4 * noise[1] - 7 * blocked,
            "temperature": 61 + 0.8 * load + 0.3 * noise[2],
            "vibration": 0.21 + 0.01 * noise[3] + 0.09 * worn,
            "fault": labeled,
        }
    )
    options = {"float_precision": 4, "datetime_format": "%Y-%m-%dT%H:%M:%SZ"}
    pump[:_HISTORY_MINUTES].write_csv(folder / "pump.csv", **options)  # type: ignore[call-overload]
    pump[_HISTORY_MINUTES:].drop("fault").write_csv(folder / "pump-live.csv", **options)  # type: ignore[call-overload]


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    destination.mkdir(parents=True, exist_ok=True)
    write_biopsies(destination)
    write_pump(destination)
