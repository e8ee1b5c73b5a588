"""Columns that would let a model copy the labels instead of learning from the data."""

import re

import numpy as np
import polars as pl

from models.arrays import Flags

_LABEL_NAME = re.compile("fraud|anomal|outlier|label|target|class|attack|chargeback", re.IGNORECASE)
_NEARLY_ALL = 0.9


def find(
    name: str, read: pl.Series, absent: Flags, is_anomaly: Flags, gaps_count: bool
) -> str | None:
    """How the column gives the labels away, if it does."""
    by_gaps = _by_gaps(read, is_anomaly) if gaps_count else None
    return _by_absence(absent, is_anomaly) or by_gaps or _by_copy(name, read, is_anomaly)


def _by_absence(absent: Flags, is_anomaly: Flags) -> str | None:
    """`absent` marks the rows whose upload did not have the column."""
    of_anomalies, of_others = absent[is_anomaly].mean(), absent[~is_anomaly].mean()
    if of_others < 0.05 and of_anomalies > of_others + 0.2:
        return "labeled anomalies came without it, so its absence gives them away"
    if of_others > 0.95 and of_anomalies < of_others - 0.2:
        return "only labeled anomalies came with it, so its presence gives them away"
    return None


def _by_gaps(read: pl.Series, is_anomaly: Flags) -> str | None:
    gaps = read.is_null().to_numpy()
    difference = gaps[is_anomaly].mean() - gaps[~is_anomaly].mean()
    if is_anomaly.sum() >= 3 and abs(difference) > 0.98:
        return "its gaps alone tell the labeled anomalies from the rest"
    return None


def _by_copy(name: str, read: pl.Series, is_anomaly: Flags) -> str | None:
    """A column of two values, one of which marks the anomalies."""
    marks = read.filter(is_anomaly).drop_nulls()
    if marks.n_unique() not in (1, 2) or read.drop_nulls().n_unique() != 2:
        return None
    marked = read.eq_missing(marks.mode().sort()[-1]).to_numpy()
    if np.mean(marked[is_anomaly]) < _NEARLY_ALL:
        return None
    # Under a label's name it may also mark the anomalies that nobody labeled.
    others = np.mean(marked[~is_anomaly])
    is_copy = others == 0 or (others < 0.5 and _LABEL_NAME.search(name))
    return "it is a copy of the labels" if is_copy else None
