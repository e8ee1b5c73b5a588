"""Each exported part computes what was trained."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from trainer.companions.novelty import CENTRE, MAHALANOBIS, NEAREST, novelty_graph
from trainer.companions.trees import BaggedTrees
from trainer.export import graphs
from trainer.rl.networks import EnsembleMLP

ROWS = np.random.default_rng(0).normal(size=(600, 5)).astype(np.float32)


def test_networks_equal_torch():
    networks = EnsembleMLP(3, [5, 8, 8, 2], torch.Generator().manual_seed(0))
    expected = networks(torch.from_numpy(ROWS)).detach().permute(1, 0, 2).flatten(1).numpy()
    assert graphs.evaluate(networks.graph(), ROWS) == pytest.approx(expected, abs=1e-6)


def test_trees_equal_scikit_learn_even_if_one_is_a_single_leaf():
    bags = [(np.arange(size), np.arange(100, 200)) for size in range(20)]
    trees = BaggedTrees(ROWS, bags, np.random.default_rng(0), columns=np.array([4, 4, 0, 2]))
    exported = graphs.evaluate(trees.graph(), ROWS)[:, 0]
    assert exported == pytest.approx(trees.votes(ROWS).mean(axis=0), abs=1e-6)


def test_novelty_measures_are_the_distances_they_name():
    usual, fresh = ROWS[:500], 2 * ROWS[500:]
    squares = np.exp(graphs.evaluate(novelty_graph(usual, np.random.default_rng(0)), fresh))
    centred, total = fresh - usual.mean(axis=0), usual.var(axis=0).sum()
    nearest = np.square(fresh[:, None] - usual).sum(axis=2).min(axis=1)
    mahalanobis = (centred @ np.linalg.inv(np.cov(usual.T)) * centred).mean(axis=1)
    assert squares[:, NEAREST] == pytest.approx(nearest / total, abs=0.004)
    assert squares[:, CENTRE] == pytest.approx(np.square(centred).sum(axis=1) / total, abs=0.004)
    assert squares[:, MAHALANOBIS] == pytest.approx(mahalanobis, rel=0.02)


def test_telemetry_is_off_before_onnxruntime_loads():
    watch = """
import os, sys
def report(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(report)
import models.tabular.scorer
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    printed = subprocess.check_output([sys.executable, "-c", watch], env=environment, text=True)
    assert printed.split() == ["1"]
