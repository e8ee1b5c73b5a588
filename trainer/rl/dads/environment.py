"""The anomaly search environment: the paper's equations 3, 4 and 5, for many walkers at once."""

import numpy as np

from models.arrays import ANOMALY, NORMAL, UNLABELED, Flags, Floats, Indices, Labels
from models.tabular.options import DadsOptions

# Labeled rows are repeated until they fill this much of the data set that walkers draw from.
_ANOMALY_SHARE = 0.2
_NORMAL_SHARE = 0.1
_DECK_SIZE = 2**16


class SearchEnvironment:
    """Each agent has its own rows, confidences and walkers. States are [agents, walkers] rows."""

    def __init__(
        self,
        features: Floats,
        labels: Labels,
        seen: Flags,
        isolation: Floats,
        options: DadsOptions,
        rng: np.random.Generator,
    ) -> None:
        """`seen` is [agents, rows]: the rows that make up each agent's data set D."""
        self._features, self._labels, self._isolation = features, labels, isolation
        self._options, self._rng = options, rng
        self._agent = np.arange(len(seen))[:, None]
        self._decks = np.stack([_deck(labels, np.flatnonzero(own), rng) for own in seen])
        self.state = self._draw(options.walkers)
        self.drawn_at_random = np.ones(self.state.shape, bool)
        self.confidence = np.where(seen & (labels == ANOMALY), options.confidence_threshold, 0)
        self._pool_sizes = (seen & (labels == UNLABELED)).sum(axis=1)
        self._room = np.zeros((len(seen), 1), int)

    def open_search(self, share: float) -> None:
        """From now on each agent may move this share of its unlabeled rows into A."""
        self._room[:, 0] = share * self._pool_sizes

    @property
    def found(self) -> Flags:
        """[agents, rows]: the part of A that search has added."""
        return (self.confidence >= self._options.confidence_threshold) & (self._labels == UNLABELED)

    def step(self, flagged: Flags) -> Floats:
        """Takes `a > TH_score` for each walker's state, moves on, and returns the rewards."""
        options, here = self._options, (self._agent, self.state)
        confidence = self.confidence[here]
        anomaly = confidence >= options.confidence_threshold
        normal = self._labels[self.state] == NORMAL
        undecided = ~anomaly & ~normal

        # Equation 4. While A is full, a row waits in T, one flag short.
        ready = undecided & flagged & (confidence == options.confidence_threshold - 1)
        admitted = ready & (ready.cumsum(axis=1) <= self._room)
        self._room -= admitted.sum(axis=1, keepdims=True)
        raised = confidence + (admitted | ~ready)
        self.confidence[here] = np.where(undecided, raised * flagged, confidence)

        # Equation 5, and its first case mirrored for confirmed normals.
        sign = np.where(flagged, 1, -1)
        reward = (
            options.label_reward * sign * anomaly
            - options.label_reward * sign * normal
            + options.search_reward * self._isolation[self.state] * admitted
            + options.usual_reward * (undecided & self.drawn_at_random & ~flagged)
        )
        self._move(flagged)
        return reward.astype(np.float32)

    def _move(self, flagged: Flags) -> None:
        """Equation 3: after a flag to the nearest candidate, after a pass to the farthest."""
        options = self._options
        self.drawn_at_random = self._rng.random(self.state.shape) < options.random_sampling
        by_distance = ~self.drawn_at_random
        drawn = self._draw(options.walkers * options.candidates).reshape(*self.state.shape, -1)
        candidates = drawn[by_distance]
        offsets = self._features[candidates] - self._features[self.state[by_distance], None]
        distance = np.einsum("wcf,wcf->wc", offsets, offsets)
        choice = np.where(flagged[by_distance], distance.argmin(axis=1), distance.argmax(axis=1))
        self.state = drawn[..., 0].copy()
        self.state[by_distance] = candidates[np.arange(len(choice)), choice]

    def _draw(self, count: int) -> Indices:
        cards = self._rng.integers(_DECK_SIZE, size=(len(self._decks), count))
        return self._decks[self._agent, cards]


def _deck(labels: Labels, rows: Indices, rng: np.random.Generator) -> Indices:
    """The data set D as row numbers, with the labeled rows repeated."""
    rows = rng.permutation(rows)
    parts = [
        np.resize(labeled, int(share * _DECK_SIZE))
        for label, share in [(ANOMALY, _ANOMALY_SHARE), (NORMAL, _NORMAL_SHARE)]
        if len(labeled := rows[labels[rows] == label])
    ]
    rest = np.resize(rows[labels[rows] != ANOMALY], _DECK_SIZE - sum(map(len, parts)))
    return np.concatenate([*parts, rest])
