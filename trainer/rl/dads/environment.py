"""The anomaly search environment: the paper's equations 3, 4 and 5, for many walkers at once.

A state s is a row of the data set D. Its confidence conf(s) puts it in one of three sets:

    A  anomalies, labeled or found   conf >= TH_conf
    T  temporary, under suspicion    0 < conf < TH_conf
    U  unlabeled                     conf = 0

All that matters of an action a is whether a > TH_score, which is called `flagged` here.
docs/tabular.md lists the departures from the paper.
"""

import numpy as np

from models.arrays import ANOMALY, NORMAL, UNLABELED, Flags, Floats, Indices, Labels
from models.tabular.options import DadsOptions
from trainer.rl.environment import Deck

# Labeled rows get these shares of the draws from D. There may be only two among thousands.
_ANOMALY_SHARE = 0.2
_NORMAL_SHARE = 0.1
# Search waits for this share of the steps, until the agents can tell labeled anomalies apart.
_SEARCH_FROM = 0.2


class SearchEnvironment:
    """Each agent has its own D, conf and walkers. Arrays are [agents, walkers] unless noted."""

    def __init__(
        self,
        features: Floats,
        labels: Labels,
        seen: Flags,
        unsup: Floats,
        search_share: float,
        options: DadsOptions,
        rng: np.random.Generator,
    ) -> None:
        """`seen` is [agents, rows]: each agent's D. `unsup` is UNSUP(s) for each row.

        Each agent may move `search_share` of its unlabeled rows into A.
        """
        self._features, self._labels, self._unsup, self._rng = features, labels, unsup, rng
        self._th_conf = options.confidence_threshold
        self._p = options.random_sampling
        self._alphas = options.label_reward, options.search_reward, options.usual_reward
        self._subset_size = options.candidates

        anomalies, normals = labels == ANOMALY, labels == NORMAL
        reserved = [(anomalies, _ANOMALY_SHARE), (normals, _NORMAL_SHARE)]
        self._d = Deck(seen, ~anomalies, rng, reserved)
        self.conf = np.where(seen & anomalies, self._th_conf, 0)
        """[agents, rows]"""
        self.state = self._d.draw(options.walkers)
        self.from_g_r = np.ones(self.state.shape, bool)

        pool_sizes = (seen & (labels == UNLABELED)).sum(axis=1, keepdims=True)
        self._room_in_a = (search_share * pool_sizes).astype(int)
        self.steps_until_search = int(_SEARCH_FROM * options.steps)

    @property
    def found(self) -> Flags:
        """[agents, rows]: the part of A that search has added."""
        return (self.conf >= self._th_conf) & (self._labels == UNLABELED)

    def step(self, flagged: Flags) -> Floats:
        here = np.arange(len(self.state))[:, None], self.state
        conf = self.conf[here]
        in_a = conf >= self._th_conf
        labeled_normal = self._labels[self.state] == NORMAL
        in_t_or_u = ~in_a & ~labeled_normal

        # Equation 4. While A has no room, a row waits in T, one flag short.
        due = in_t_or_u & flagged & (conf == self._th_conf - 1)
        enters_a = self._admit(due)
        raised = np.where(due & ~enters_a, conf, conf + 1)
        self.conf[here] = np.where(in_t_or_u, np.where(flagged, raised, 0), conf)

        # Equation 5, and its first case mirrored for rows labeled normal.
        alpha_1, alpha_2, alpha_3 = self._alphas
        sgn = np.where(flagged, 1, -1)
        reward = (
            alpha_1 * sgn * in_a
            - alpha_1 * sgn * labeled_normal
            + alpha_2 * self._unsup[self.state] * enters_a
            + alpha_3 * (in_t_or_u & self.from_g_r & ~flagged)
        )

        # Section 3.3: g_r with probability p, else g_d. g_r takes the first row of the subset D'.
        self.from_g_r = self._rng.random(self.state.shape) < self._p
        subset = self._d.draw(self.state.shape[1], self._subset_size)
        next_state, by_g_d = subset[..., 0].copy(), ~self.from_g_r
        next_state[by_g_d] = self._g_d(self.state[by_g_d], flagged[by_g_d], subset[by_g_d])
        self.state = next_state
        return reward.astype(np.float32)

    def _g_d(self, state: Indices, flagged: Flags, subset: Indices) -> Indices:
        """Equation 3: after a flag the nearest row of D', after a pass the farthest."""
        offsets = self._features[subset] - self._features[state, None]
        distance = np.einsum("wcf,wcf->wc", offsets, offsets)
        choice = np.where(flagged, distance.argmin(axis=1), distance.argmax(axis=1))
        return subset[np.arange(len(choice)), choice]

    def _admit(self, due: Flags) -> Flags:
        """Of the walkers whose row is due to enter A, those that there is room for."""
        if self.steps_until_search:
            self.steps_until_search -= 1
            return np.zeros_like(due)
        admitted = due & (due.cumsum(axis=1) <= self._room_in_a)
        self._room_in_a -= admitted.sum(axis=1, keepdims=True)
        return admitted
