"""The rows that training looks at, and which team of models sees which."""

from dataclasses import dataclass

import numpy as np

from models.arrays import ANOMALY, NORMAL, UNLABELED, Flags, Floats, Indices, Labels

# Beyond these, more rows cost time and teach such small models nothing new.
_MOST_ROWS = {ANOMALY: 3_000, NORMAL: 10_000, UNLABELED: 20_000}
_MOST_CELLS = 10_000_000
_PLENTY = 200


def choose_rows(labels: Labels, columns: int, rng: np.random.Generator) -> Indices:
    """The rows to train on, in random order."""
    chosen = [
        rng.permutation(np.flatnonzero(labels == label))[: min(most, _MOST_CELLS // columns)]
        for label, most in _MOST_ROWS.items()
    ]
    return rng.permutation(np.concatenate(chosen))


@dataclass(frozen=True)
class Teams:
    """A team is one copy of every member, trained on part of the rows.

    The served score is the mean over all teams. The teams that never saw a row give its held-out
    score, at no extra cost.
    """

    seen: Flags
    """[teams, rows]"""

    @classmethod
    def deal(cls, labels: Labels, count: int) -> Teams:
        """A row is kept from half of the teams; from just one if it is an anomaly or scarce."""
        team = np.arange(count)[:, None]
        seen = np.ones((count, len(labels)), bool)
        for label in (ANOMALY, NORMAL, UNLABELED):
            rows = np.flatnonzero(labels == label)
            if len(rows) > 1:
                period = 2 if len(rows) >= _PLENTY and label != ANOMALY else count
                seen[:, rows] = np.arange(len(rows)) % period != team % period
        return cls(seen)

    def held_out(self, scores: Floats) -> Floats:
        """[teams, rows] -> [rows]. A row that every team saw gets the mean of all."""
        unaware = ~self.seen | self.seen.all(axis=0)
        return np.mean(scores, axis=0, where=unaware, dtype=np.float64)
