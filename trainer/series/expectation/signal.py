"""Chooses how a channel is judged: by its rate if it counts up, and on which scale."""

import numpy as np

from models.arrays import Floats
from models.series import robust

# A total rises this many times or more, and at least so often for each reset.
_FEWEST_RISES, _RISES_PER_RESET = 10, 5
# Corrections to a total are this rare.
_RISES_PER_CORRECTION = 200
# The log scale turns linear below this quantile of the positive values, so that 0 has a place.
_PIVOT_QUANTILE = 0.02
# A richer description is kept if it leaves at most this share of the error.
CLEAR_GAIN = 0.7
# The log scale adds nothing to fit, so a little less will do.
_LOG_GAIN = 0.78


def is_counter(known: Floats) -> bool:
    moves = np.diff(known)
    rises, falls = int((moves > 0).sum()), int((moves < 0).sum())
    if rises < max(_FEWEST_RISES, _RISES_PER_RESET * falls) or known.min() < 0:
        return False
    resets = int((known[1:] < known[:-1] / 2).sum())
    return (falls - resets) * _RISES_PER_CORRECTION <= rises


def pivot(known: Floats) -> float:
    """0 unless the values are far steadier on a log scale."""
    if len(known) < 2 or known.min() < 0 or known.max() <= 2 * known.min():
        return 0.0
    candidate = float(np.quantile(known[known > 0], _PIVOT_QUANTILE))
    # Moves on the log scale are brought back to the values' units by the mean stretch.
    stretch = np.exp(np.log(np.hypot(known, candidate)).mean())
    logged = robust.usual_size(np.diff(np.arcsinh(known / candidate))) * stretch
    return candidate if logged < _LOG_GAIN * robust.usual_size(np.diff(known)) else 0.0
