"""The contract of a member, over every member of both kinds of detector."""

from typing import NamedTuple

import numpy as np
import pytest

from models.arrays import ANOMALY
from models.checkpoint.runtime import Runtime
from models.tabular.options import DadsOptions
from models.tabular.scorer import TabularScorer
from tests.trainer.series.sensors import SMALL, history_of, series_of, sines, train
from tests.trainer.tabular.tables import records, table
from trainer.export import graphs
from trainer.fit import ignore_progress
from trainer.members import Member, default_weights
from trainer.series.agent import Agent
from trainer.series.events import find_events
from trainer.series.training_set import TrainingSet
from trainer.tabular import training as tabular

BRIEF = DadsOptions(steps=60, trees=12)
TABLE = table(usual=600, hidden=10)


class Case(NamedTuple):
    member: Member
    inputs: np.ndarray
    anomalous: np.ndarray
    """One entry for each score. Any rows of `inputs` before those are context."""
    served: np.ndarray
    """Each team's share in the served score."""


@pytest.fixture(scope="module")
def trained_table():
    return tabular.train(*TABLE, BRIEF, seed=0)


@pytest.fixture(scope="module")
def tabular_cases(trained_table):
    data, served = trained_table.data, np.full(BRIEF.agents, 1 / BRIEF.agents)
    return [
        Case(each, data.view.rows, data.labels == ANOMALY, served) for each in trained_table.members
    ]


@pytest.fixture(scope="module")
def series_cases():
    dips = [slice(300, 400), slice(900, 1000)]
    values = sines(1000)
    unlabeled = train(series_of(values))
    for dip in dips:
        values[dip, 1] -= 1
    history = history_of(series_of(values, anomalies=dips))
    events = find_events(history)
    data = TrainingSet(history, unlabeled.fit.state, events, unlabeled.raw(values), SMALL, seed=0)
    ((_, inputs),) = data.tables(np.arange(1000), to_learn=False)
    served = np.eye(len(data.seen))[0]
    return [Case(Agent(data, (), ignore_progress), inputs, events.anomalous, served)]


@pytest.fixture(
    params=[
        pytest.param((kind, place), id=f"{kind} {member.name}")
        for kind, listed in {"tabular": tabular.MEMBERS, "series": [Agent]}.items()
        for place, member in enumerate(listed)
    ]
)
def case(request):
    kind, place = request.param
    return request.getfixturevalue(f"{kind}_cases")[place]


def test_every_team_scores_labeled_anomalies_higher(case):
    scores = case.member.scores(case.inputs)
    assert scores.shape == (len(case.served), len(case.anomalous))
    assert (scores[:, case.anomalous].mean(axis=1) > scores[:, ~case.anomalous].mean(axis=1)).all()


def test_the_graph_gives_the_weighted_scores_that_training_saw(case):
    exported = Runtime(case.member.graph(0.7).SerializeToString()).run(case.inputs)
    expected = 0.7 * case.served @ case.member.scores(case.inputs)
    np.testing.assert_allclose(exported, expected[:, None], atol=1e-5)


@pytest.mark.parametrize("length", [1, 2, 37])
def test_a_score_depends_only_on_its_row_and_the_context_before_it(case, length):
    run = Runtime(case.member.graph(1.0).SerializeToString()).run
    context = len(case.inputs) - len(case.anomalous)
    part = case.inputs[310 : 310 + context + length]
    whole, joined = run(case.inputs), run(np.concatenate([case.inputs, part, case.inputs]))
    start = len(case.inputs)
    for scores in (run(part), joined[start : start + length]):
        np.testing.assert_allclose(scores, whole[310 : 310 + length], atol=1e-6)


class FirstColumn(Member):
    name = "first column"

    def __init__(self, data, earlier, progress):
        self.weight, self._teams = 2.0, len(data.teams.seen)

    def scores(self, inputs):
        return np.tile(inputs[:, 0], (self._teams, 1))

    def graph(self, weight):
        return graphs.chain(graphs.leading_columns(1), graphs.weighted_sum(np.array([weight])))


def test_a_member_is_added_through_the_list_and_ablated_by_name(trained_table, monkeypatch):
    plain = tabular.finish(trained_table, default_weights(trained_table.members))
    monkeypatch.setattr(tabular, "MEMBERS", [*tabular.MEMBERS, FirstColumn])
    extended = tabular.train(*TABLE, BRIEF, seed=0)
    weights = default_weights(extended.members)
    added = tabular.finish(extended, weights)

    def served(fit):
        return TabularScorer(fit.state, fit.graph).raw(records(100, 3, spread=0.5))

    column = plain.state.scaling.apply(TABLE[0])[:, 0]
    scale = 2.0 / column[TABLE[1] != ANOMALY].std()
    fresh_column = plain.state.scaling.apply(records(100, 3, spread=0.5))[:, 0]
    np.testing.assert_allclose(added.held_out - plain.held_out, scale * column, atol=1e-4)
    np.testing.assert_allclose(served(added) - served(plain), scale * fresh_column, atol=1e-4)
    assert tabular.finish(extended, {**weights, FirstColumn.name: 0}).graph == plain.graph
