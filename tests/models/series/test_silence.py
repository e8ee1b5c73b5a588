"""When the next point of a series is overdue."""

import numpy as np
import pytest

from models.series.silence import NOT_DUE, Presence, Presences
from tests.trainer.series.sensors import MINUTE, START

HOUR = 60 * MINUTE


@pytest.fixture(scope="module")
def office():
    """A point a minute, from nine to five on weekdays."""
    minutes = np.arange(21 * 1_440)
    hours = minutes // 60
    times = START + MINUTE * minutes[(hours % 168 < 120) & (hours % 24 >= 9) & (hours % 24 < 17)]
    return Presences("UTC", Presence.fit(times, np.zeros((len(times), 1), bool), MINUTE, "UTC"), {})


def test_ten_missed_steps_are_a_silence(office):
    noon = START + 12 * HOUR
    assert office.due("", noon, noon) == noon + 10 * MINUTE


@pytest.mark.parametrize(("day", "next_day"), [(0, 1), (4, 7)], ids=["a night", "a weekend"])
def test_usual_gaps_do_not_count(office, day, next_day):
    last = START + (24 * day + 17) * HOUR - MINUTE
    opening = START + (24 * next_day + 9) * HOUR
    assert opening < office.due("", last, last) <= opening + 70 * MINUTE


def test_an_old_point_promises_no_more(office):
    assert office.due("", START + 12 * HOUR, START + 14 * HOUR) == NOT_DUE
