"""How labeled points become events."""

import numpy as np

from tests.trainer.series.sensors import run_of, sines
from trainer.series import event_ids
from trainer.series.events import find_events
from trainer.series.history import History

SCATTERED = [1000, 1013, 1040, 1052, 1090, 1101]


def learned_from(run, **settings):
    return np.flatnonzero(find_events(History([run]), **settings).anomalous).tolist()


def test_scattered_labels_stand_for_the_stretch_between_them():
    run = run_of(sines(3000), SCATTERED, normal=[1060])
    assert learned_from(run) == [point for point in range(991, 1111) if point != 1060]
    assert learned_from(run, join_labels=False) == SCATTERED


def test_ranges_are_exact():
    run = run_of(sines(3000), [slice(100, 103), slice(130, 160)])
    assert learned_from(run) == [*range(100, 103), *range(130, 160)]


def test_labeled_spikes_are_exact():
    values = sines(3000)
    values[SCATTERED, 0] += 10
    assert learned_from(run_of(values, SCATTERED)) == SCATTERED


def test_labels_all_over_the_history_are_exact():
    everywhere = list(range(20, 3000, 40))
    assert learned_from(run_of(sines(3000), everywhere)) == everywhere


def test_no_event_crosses_from_one_run_to_the_next():
    runs = [run_of(sines(100), [slice(10, 20), slice(90, 100)]), run_of(sines(50), [slice(0, 10)])]
    expected = np.full(150, -1)
    expected[10:20], expected[90:100], expected[100:110] = 0, 1, 2
    assert event_ids(runs).tolist() == expected.tolist()
