"""Labels as users write them."""

from typing import Literal

import numpy as np
import polars as pl

from models.arrays import ANOMALY, NORMAL, UNLABELED, Labels
from models.table.notation import bad_cell
from models.table.reader import Reader
from models.table.schema import with_role
from models.table.text import GAPS, read_words

LabelName = Literal["anomaly", "normal"]
LABEL_VALUES: dict[LabelName | None, int] = {"anomaly": ANOMALY, "normal": NORMAL, None: UNLABELED}
LABEL_NAMES = {value: name for name, value in LABEL_VALUES.items()}


def read_labels(reader: Reader, *, zeros_are_normal: bool) -> Labels:
    """From the label column; without one, no row has a label."""
    if (column := with_role(reader.columns, "label")) is None:
        return np.full(reader.table.height, UNLABELED, np.int8)
    cells = reader.cells(column)
    meanings = {
        **dict.fromkeys([*GAPS, "na"], UNLABELED),
        **dict.fromkeys(("1", "true", "yes", "anomaly"), ANOMALY),
        **dict.fromkeys(("0", "false", "no"), NORMAL if zeros_are_normal else UNLABELED),
        "normal": NORMAL,
    }
    words = read_words(cells).fill_null("").str.replace(r"^([01])[.,]0+$", "$1")
    labels = words.replace_strict(meanings, default=None, return_dtype=pl.Int8)
    if labels.has_nulls():
        advice = "Use 1, true, yes or anomaly; normal; or 0, false, no or a blank for unlabeled."
        raise bad_cell(column, cells, labels.is_null().arg_true()[0], f"is not a label. {advice}")
    return labels.to_numpy().astype(np.int8)
