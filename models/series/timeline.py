"""Put the points of time series in order, and cut them where no window may cross."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from models.arrays import Flags, Indices
from models.errors import BadInput, Notice
from models.table.times import SECOND

# A pause of more than this many usual steps starts a new run.
LONG_GAP_STEPS = 10
_SHOWS_A_PACE = 10
MANY_REPEATS = 0.2


@dataclass(frozen=True)
class Stretch:
    """The rows of one series, oldest first, without repeats."""

    series: str
    rows: Indices
    times: Indices


def split_by_series(series: list[str] | pl.Series, times: Indices) -> tuple[list[Stretch], Indices]:
    """Each series' stretch; and for every row, the first row with its series and time."""
    if len(times) == 1:
        return [Stretch(series[0], np.zeros(1, int), times)], np.zeros(1, int)
    names = pl.Series(series, dtype=pl.String)
    codes = names.rank("dense").to_numpy()
    order = np.lexsort((times, codes))
    new_series = np.r_[True, codes[order][1:] != codes[order][:-1]][: len(order)]
    distinct = new_series | (np.diff(times[order], prepend=0) != 0)
    first_rows = np.empty(len(order), int)
    first_rows[order] = order[distinct][np.cumsum(distinct) - 1]
    parts = np.split(order[distinct], np.flatnonzero(new_series[distinct])[1:])
    stretches = [Stretch(names[int(rows[0])], rows, times[rows]) for rows in parts if len(rows)]
    return stretches, first_rows


def usual_step(stretches: list[Stretch]) -> int | None:
    """The median time from one point to the next."""
    steps = np.concatenate([np.diff(stretch.times) for stretch in stretches] or [np.empty(0, int)])
    return int(np.median(steps)) if len(steps) else None


def own_steps(stretches: list[Stretch], step: int) -> dict[str, int]:
    """The usual step of each series that is long enough to show one, unless it is `step`."""
    steps = {
        each.series: usual_step([each]) for each in stretches if len(each.times) >= _SHOWS_A_PACE
    }
    return {series: own for series, own in steps.items() if own and own != step}


def run_bounds(times: Indices, step: int) -> list[tuple[int, int]]:
    """Where each run without a long gap starts and stops."""
    cuts = (np.flatnonzero(times[1:] - times[:-1] > LONG_GAP_STEPS * step) + 1).tolist()
    return list(zip([0, *cuts], [*cuts, len(times)], strict=True))


def within(times: Indices, start: int, end: int) -> slice:
    """The sorted times from `start` to `end`, both included."""
    return slice(np.searchsorted(times, start), np.searchsorted(times, end, side="right"))


def check_repeats(first_rows: Indices, differs: Flags) -> list[Notice]:
    """Report repeated times. Many with other values mean that several machines share a series."""
    repeats = np.flatnonzero(first_rows != np.arange(len(first_rows)))
    if not len(repeats):
        return []
    if differs.sum() > max(5, MANY_REPEATS * len(first_rows)):
        raise BadInput(
            f"{differs.sum():,} rows repeat a timestamp with other values, first in row "
            f"{differs.argmax() + 1}. If they come from several machines, set series_column."
        )
    detail = f"{len(repeats):,} rows repeat an earlier row's timestamp; the first of each is used."
    return [Notice("repeated_timestamps", detail, int(repeats[0]) + 1)]


def check_gaps(stretches: list[Stretch]) -> list[Notice]:
    step = usual_step(stretches) or 1
    own = own_steps(stretches, step)
    gaps = sum(len(run_bounds(each.times, own.get(each.series, step))) - 1 for each in stretches)
    detail = f"{gaps:,} gaps last over {LONG_GAP_STEPS} usual steps; no window crosses them."
    return [Notice("long_gaps", detail)] if gaps else []


def check_rate(seen: float, step: int) -> list[Notice]:
    if step / 2 <= seen <= step * 2:
        return []
    detail = f"Points come every {spoken(seen)}, but the version was trained on one every "
    return [Notice("rate_mismatch", f"{detail}{spoken(step)}.")]


def spoken(micros: float) -> str:
    seconds = micros / SECOND
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    unit, length = next((each for each in units if seconds >= each[1]), ("second", 1))
    amount = f"{seconds / length:.3g}"
    return f"{amount} {unit}" + "s" * (amount != "1")
