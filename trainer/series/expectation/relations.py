"""Finds the channels of a series that follow from the others, by ridge regression."""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats
from models.series import robust
from models.series.relations import sources, terms
from trainer.series.expectation.signal import CLEAR_GAIN

_FOLDS = 5
_RIDGE = 1e-3
_POINTS_PER_TERM = 5
# A curve replaces a straight line if it leaves at most this share of the error.
_CURVED_GAIN = 0.9
# They bound the time that one series takes.
_MOST_TERMS, _MOST_VALUES = 512, 4_000_000
# A point that lies this many deviations out is a fault, and would bend the fit toward itself.
_FARTHEST = 6.0


class Relations(NamedTuple):
    centre: Floats
    reach: Floats
    related: Flags
    """[channels]"""
    weights: Floats
    """[terms, channels], in the signals' units. The terms are curved ones if any is needed."""
    intercepts: Floats
    errors: Floats
    """[points, channels]: each from a fit that missed its part of the history."""
    given: Floats
    """[channels, channels]: by how much each moves the other's expected value."""


def find_relations(signals: Floats, usual: Flags, spreads: Floats) -> Relations | None:
    """`signals` is [points, channels]. Time alone leaves errors of `spreads`."""
    channels = signals.shape[1]
    if not 1 < channels <= _MOST_TERMS:
        return None
    centre, counts = np.nan_to_num(robust.median(signals[usual])), robust.count(signals[usual])
    reach = robust.root_mean_square(signals[usual] - centre)
    # A channel that is constant or often missing takes no part.
    useful = (reach > 0) & (counts >= 0.8 * counts.max())
    reach = np.where(useful, reach, np.inf)
    standard = ((signals - centre) / reach).clip(-1e6, 1e6)
    complete = usual & (np.abs(standard[:, useful]) < _FARTHEST).all(axis=1)
    if useful.sum() < 2 or complete.sum() < _POINTS_PER_TERM * max(int(useful.sum()), _FOLDS):
        return None

    standard = np.nan_to_num(standard)
    most_terms = min(int(complete.sum()) // _POINTS_PER_TERM, _MOST_TERMS)
    weights, errors = _regress(standard, complete, curved=False)
    size = robust.deviation(errors[complete])
    if curved := len(sources(channels, curved=True)) <= most_terms:
        bent_weights, bent_errors = _regress(standard, complete, curved=True)
        bent = robust.deviation(bent_errors[complete]) < _CURVED_GAIN * size
        if curved := bool(bent.any()):
            straight = np.zeros_like(bent_weights)
            straight[:channels], straight[-1] = weights[:-1], weights[-1]
            weights = np.where(bent, bent_weights, straight)
            errors = np.where(bent, bent_errors, errors)
            size = robust.deviation(errors[complete])
    units = np.where(useful, reach, 0)
    if not (related := useful & (size * units < CLEAR_GAIN * spreads)).any():
        return None

    weights = weights * units * related
    errors = errors * units
    errors[np.isnan(signals[:, useful]).any(axis=1)] = np.nan
    sample = terms(standard[complete][-1_000:], curved=curved)
    reads = sources(channels, curved=curved)
    given = np.array([(sample[:, own] @ weights[:-1][own]).std(axis=0) for own in reads.T])
    return Relations(centre, reach, related, weights[:-1], centre + weights[-1], errors, given)


def _regress(standard: Floats, fitted: Flags, *, curved: bool) -> tuple[Floats, Floats]:
    """Every channel on the terms that do not read it. The last weight is the intercept."""
    reads, points = sources(standard.shape[1], curved=curved), len(standard)
    most = _MOST_VALUES // len(reads) // _FOLDS
    blocks = np.array_split(np.flatnonzero(fitted), _FOLDS)

    def design(rows: Floats) -> Floats:
        return np.column_stack([terms(rows, curved=curved), np.ones(len(rows))])

    samples = [design(standard[block[:: 1 + len(block) // most]]) for block in blocks]
    products = np.array([each.T @ each for each in samples])
    whole = products.sum(axis=0)
    moments = np.concatenate([whole - products, whole[None]])
    moments /= moments[:, -1:, -1:]
    # One inverse holds every channel's regression: its rows for the channel's own terms.
    precision = np.linalg.inv(moments + _RIDGE * np.diag([1.0] * len(reads) + [0.0]))
    own = np.array([np.flatnonzero(each) for each in reads.T])
    solved = np.linalg.solve(precision[:, own[:, :, None], own[:, None, :]], precision[:, own])
    weights = -solved[:, :, 0].swapaxes(1, 2) * ~np.vstack([reads, np.zeros(len(own), bool)])

    errors, bounds = np.empty_like(standard), [0, *(int(block[0]) for block in blocks[1:]), points]
    for fold in range(_FOLDS):
        for start in range(bounds[fold], bounds[fold + 1], most):
            part = slice(start, min(start + most, bounds[fold + 1]))
            errors[part] = standard[part] - design(standard[part]) @ weights[fold]
    return weights[-1], errors
