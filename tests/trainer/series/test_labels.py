"""How labeled points become events."""

import numpy as np

from tests.trainer.series.sensors import history_of, series_of, sines
from trainer.series.events import find_events

SCATTERED = [1000, 1013, 1040, 1052, 1090, 1101]


def learned_from(*series, **settings):
    return np.flatnonzero(find_events(history_of(*series), **settings).anomalous).tolist()


def test_scattered_labels_stand_for_the_stretch_between_them():
    pump = series_of(sines(3000), SCATTERED, normal=[1060])
    assert learned_from(pump) == [point for point in range(991, 1111) if point != 1060]
    assert learned_from(pump, join_labels=False) == SCATTERED


def test_ranges_are_exact_however_close():
    pump = series_of(sines(3000), [slice(100, 120), slice(128, 160), slice(400, 403)])
    assert learned_from(pump) == [*range(100, 120), *range(128, 160), *range(400, 403)]


def test_labels_of_one_series_do_not_change_how_those_of_another_are_read():
    pump, fan = series_of(sines(3000), SCATTERED), series_of(sines(500), [slice(99, 300)], name="f")
    assert learned_from(pump, fan) == [*learned_from(pump), *range(3099, 3300)]


def test_labeled_spikes_are_exact():
    values = sines(3000)
    values[SCATTERED, 0] += 10
    assert learned_from(series_of(values, SCATTERED)) == SCATTERED


def test_labels_all_over_the_history_are_exact():
    everywhere = list(range(20, 3000, 40))
    assert learned_from(series_of(sines(3000), everywhere)) == everywhere


def test_no_event_crosses_from_one_series_to_the_next():
    pump = series_of(sines(100), [slice(10, 20), slice(90, 100)])
    fan = series_of(sines(50), [slice(0, 10)], name="fan")
    expected = np.full(150, -1)
    expected[10:20], expected[90:100], expected[100:110] = 0, 1, 2
    assert find_events(history_of(pump, fan)).ids.tolist() == expected.tolist()
