import pytest

from benchmarks.faults.trial import run_trial


@pytest.mark.usefixtures("postgres")
def test_one_fault_of_each_kind_under_load():
    outcome = run_trial(count=7, seed=1)
    assert outcome.violations == []
    assert min(outcome.done[each] for each in ("scored", "uploads", "labels", "points")) > 10
