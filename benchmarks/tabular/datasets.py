"""The data sets, and the split of the DADS paper's settings 1.2 and 2.2."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from models.arrays import ANOMALY, UNLABELED, Floats, Indices, Labels

USUAL, KNOWN, OTHER = range(3)

# Name: the file, the usual class, the class that gets labels, and the paper's AUC-PR.
PAPER = {
    "annthyroid": ("annthyroid.csv", 0, 1, 0.811),
    "cardio": ("cardio.csv", 0, 1, 0.719),
    "satellite": ("satellite.csv", 0, 1, 0.833),
    "satimage2": ("satimage2.csv", 0, 1, 0.899),
    "thyroid": ("thyroid.csv", 0, 1, 0.859),
    "multi_shuttle": ("multi_class_ad/shuttle.csv", 1, 4, 0.991),
    "multi_cardio": ("multi_class_ad/cardio.csv", 1, 2, 0.863),
    "multi_annthyroid": ("multi_class_ad/annthyroid.csv", 3, 2, 0.676),
}
WIDER = (
    *("campaign", "fault", "Ionosphere", "landsat", "letter", "magic.gamma", "mammography"),
    *("optdigits", "PageBlocks", "pendigits", "skin", "SpamBase", "vowels", "Waveform", "Wilt"),
)
_WIDER_ROWS = 20_000
_LABELED_SHARE = 0.05


@dataclass(frozen=True)
class Split:
    values: Floats
    labels: Labels
    classes: Indices
    """The truth about the training rows. Only the review loop's analyst may look."""
    test_values: Floats
    test_classes: Indices


def load(data: Path, name: str) -> tuple[Floats, Indices]:
    """A set's values, and USUAL, KNOWN or OTHER for each row."""
    if name in WIDER:
        with np.load(next((data / "adbench").glob(f"*_{name}.npz"))) as arrays:
            return arrays["X"].astype(np.float64), arrays["y"].astype(int)
    file, usual, known, _ = PAPER[name]
    table = pl.read_csv(data / "dads" / file, infer_schema_length=None)
    cells = table.drop("CLASS", strict=False).to_numpy().astype(np.float64)
    return cells[:, :-1], np.select([cells[:, -1] == usual, cells[:, -1] == known], [0, 1], OTHER)


def split(
    data: Path,
    name: str,
    seed: int,
    *,
    contamination: float = 0.04,
    labeled: bool = True,
    thin_test: bool = False,
) -> Split:
    """60% to train on and 20% to test on. The pool is never dirtier than the set itself."""
    rng = np.random.default_rng(seed)
    values, classes = load(data, name)
    rows = rng.permutation(len(values))[: _WIDER_ROWS if name in WIDER else None]
    by_class = [rows[classes[rows] == each] for each in (USUAL, KNOWN, OTHER)]
    usual, known, other = (part[: round(0.6 * len(part))] for part in by_class)
    test_usual, *test_anomalies = (part[round(0.8 * len(part)) :] for part in by_class)

    count = max(int(_LABELED_SHARE * len(known)), 1 if name in PAPER else 5) if labeled else 0
    rate = min(contamination, float(np.mean(classes[rows] != USUAL)))
    hidden = rng.permutation(np.concatenate([known[count:], other]))[: int(rate * len(usual))]
    train = np.concatenate([known[:count], rng.permutation(np.concatenate([usual, hidden]))])
    labels = np.where(np.arange(len(train)) < count, ANOMALY, UNLABELED).astype(np.int8)

    to_find = rng.permutation(np.concatenate(test_anomalies))
    if thin_test:
        to_find = to_find[: max(1, int(rate * len(test_usual)))]
    test = np.concatenate([test_usual, to_find])
    return Split(values[train], labels, classes[train], values[test], classes[test])
