"""What is learned with no settings. Each case stays quiet on later data, and flags its fault."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from models.table.times import DAY
from tests.trainer.series.sensors import MINUTE, START, series_of, train

CASES = []


class Case(NamedTuple):
    values: np.ndarray
    times: np.ndarray
    known: int
    fault: slice
    zone: str = "UTC"


def case(make):
    CASES.append(make)
    return make


def every(minutes, days, first_day=0):
    return START + first_day * DAY + np.arange(0, days * DAY, minutes * MINUTE)


def on_the_wall(times, zone="UTC"):
    return pl.Series(times).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone).dt


@case
def a_backup_follows_the_local_clock_into_summer(rng):
    times = every(10, 35, first_day=65)
    runs = on_the_wall(times, "Europe/Berlin").hour().to_numpy() == 5
    fault = slice(*np.flatnonzero(runs)[[-12, -7]] + [0, 1])
    runs[fault] = False
    return Case(rng.normal(30, 2, len(times)) + 50 * runs, times, 21 * 144, fault, "Europe/Berlin")


@case
def shops_are_as_empty_on_a_tuesday_as_on_a_sunday(rng):
    times = every(30, 42)
    wall, fault = on_the_wall(times), slice(36 * 48 + 22, 36 * 48 + 32)
    level = np.sin(np.pi * wall.hour().to_numpy() / 24) ** 2 * np.where(wall.weekday() > 5, 60, 400)
    level[fault] *= 0.15
    return Case(rng.poisson(5 + level), times, 28 * 48, fault)


@case
def a_billing_run_on_the_last_of_the_month_is_missed(rng):
    times = every(1_440, 500)
    bills = on_the_wall(times + DAY).day().to_numpy() == 1
    missed = np.flatnonzero(bills)[-2]
    bills[missed] = False
    return Case(rng.normal(200, 10, 500) + 900 * bills, times, 300, slice(missed, missed + 1))


@case
def a_press_with_its_own_rhythm_skips_a_stroke(rng):
    place, fault = np.arange(6_000), slice(5_013, 5_021)
    strokes = 10 * np.sin(np.pi * place / 37.3) ** 8
    strokes[5_000:5_035] = 0
    return Case(strokes + rng.normal(0, 0.3, 6_000), every(1, 5)[:6_000], 4_000, fault)


@case
def a_shaft_with_two_rhythms_runs_off_centre(rng):
    turns, fault = 2 * np.pi * np.arange(7_000), slice(6_000, 6_040)
    position = 2 * np.sin(turns / 41.3) + 1.5 * np.sin(turns / 97.1) + rng.normal(0, 0.2, 7_000)
    position[fault] += 2
    return Case(position, every(1, 5)[:7_000], 4_000, fault)


@case
def a_compaction_every_seven_hours_is_usual(rng):
    times, fault = every(5, 20), slice(5_000, 5_006)
    load = rng.normal(20, 1, len(times)) + 40 * (np.arange(len(times)) % 84 < 3)
    load[fault] += 15
    return Case(load, times, 12 * 288, fault)


@case
def growing_traffic_falls_back_to_where_it_began(rng):
    times, fault = every(60, 70), slice(65 * 24, 65 * 24 + 12)
    days = (times - START) / DAY
    users = 1_000 + 12 * days + 100 * np.sin(2 * np.pi * days) + rng.normal(0, 15, len(days))
    users[fault] -= 600
    return Case(users, times, 42 * 24, fault)


@case
def growing_monthly_sales_miss_their_season(rng):
    times = np.arange("2010-01", "2020-01", dtype="M8[M]").astype("M8[us]").astype(int)
    month = np.arange(120)
    sales = 500 + 3 * month + 200 * (month % 12 == 6) + rng.normal(0, 8, 120)
    sales[114] -= 200
    return Case(sales, times, 96, slice(114, 115))


@case
def a_byte_counter_that_restarts_races(rng):
    times, fault = every(1, 5), slice(6_500, 6_530)
    rates = rng.gamma(30, 100, len(times))
    rates[fault] *= 4
    totals = np.concatenate([each.cumsum() for each in np.split(rates, [900, 2_500, 5_100, 6_000])])
    return Case(totals.round(), times, 4_000, fault)


@case
def a_daily_meter_stops_at_noon(rng):
    times, fault = every(15, 30), slice(27 * 96 + 44, 27 * 96 + 56)
    used = rng.gamma(40, 0.05, len(times)) * (1.5 - np.cos(2 * np.pi * np.arange(len(times)) / 96))
    used[fault] = 0
    return Case(used.reshape(-1, 96).cumsum(axis=1).ravel(), times, 21 * 96, fault)


@case
def rare_errors_come_in_a_burst(rng):
    times, fault = every(1, 7), slice(9_000, 9_010)
    errors = rng.poisson(0.02, len(times))
    errors[fault] = rng.poisson(9, 10)
    return Case(errors, times, 6_000, fault)


@case
def a_latency_with_a_heavy_tail_stays_high(rng):
    times, fault = every(1, 7), slice(9_000, 9_060)
    latency = 20 + 30 * rng.pareto(2.5, len(times))
    latency[fault] += 400
    return Case(latency, times, 6_000, fault)


@case
def returns_with_two_heavy_tails_leap(rng):
    times, returns = every(1, 7), rng.standard_t(4, 7 * 1_440)
    returns[9_000] = -90
    return Case(returns, times, 6_000, slice(9_000, 9_001))


@case
def a_flow_meter_sticks_at_a_usual_reading(rng):
    times, fault = every(1, 4), slice(5_000, 5_060)
    flow = rng.normal(50, 2, len(times)).round(1)
    flow[fault] = 50.2
    return Case(flow, times, 4_000, fault)


@case
def a_turbine_gives_too_little_for_the_wind(rng):
    times, fault = every(10, 40), slice(5_000, 5_040)
    wind = 7 + np.convolve(rng.normal(0, 0.45, len(times) + 29), np.ones(30), "valid").clip(-6, 7)
    wind[fault] = rng.normal(10, 0.3, 40)
    power = 2_000 / (1 + np.exp(8 - wind)) + rng.normal(0, 25, len(times))
    power[fault] *= 0.6
    return Case(np.column_stack([wind, power]), times, 4_000, fault)


@case
def a_motor_runs_as_warm_idle_as_under_load(rng):
    times, fault = every(1, 5), slice(6_000, 6_050)
    running = np.repeat(rng.random(len(times) // 50) < 0.6, 50)
    running[fault] = False
    degrees = 30 + 25 * running + rng.normal(0, 1, len(times))
    degrees[fault] += 25
    return Case(np.column_stack([running, degrees]), times, 5_000, fault)


@case
def power_is_not_volts_times_amps(rng):
    times, fault = every(1, 4), slice(5_000, 5_030)
    volts, amps = rng.uniform(100, 400, len(times)), rng.uniform(2, 20, len(times))
    watts = volts * amps + rng.normal(0, 20, len(times))
    watts[fault] += 400
    return Case(np.column_stack([volts, amps, watts]), times, 4_000, fault)


@case
def a_market_that_opens_on_weekdays_goes_quiet(rng):
    times = every(15, 56)
    wall = on_the_wall(times)
    times = times.take(np.flatnonzero((wall.weekday() <= 5) & wall.hour().is_between(8, 15)))
    trades, fault = rng.poisson(300 + 500 * (np.arange(len(times)) % 32 < 2)), slice(1_130, 1_140)
    trades[fault] //= 3
    return Case(trades, times, 30 * 32, fault)


@case
def inspections_at_odd_times_find_a_thin_wall(rng):
    times = START + MINUTE * rng.integers(1, 3_000, 600).cumsum()
    thickness = rng.normal(8, 0.1, 600)
    thickness[560] = 6.5
    return Case(thickness, times, 400, slice(560, 561))


def judged(case):
    """The flagged share of the fault, and the alerts that have nothing to do with it."""
    values, times, known, fault, zone = case
    trained = train(series_of(values[:known], times=times[:known]), zone=zone)
    flags = trained.flags(values, times=times)
    found = flags[fault].mean()
    flags[:known] = flags[fault.start - 20 : fault.stop + 30] = False
    return found, np.sum(np.diff(np.flatnonzero(flags), prepend=-99) > 20)


@pytest.mark.parametrize("make", CASES)
def test_the_fault_is_flagged_and_little_else(make):
    found, false = np.median([judged(make(np.random.default_rng(each))) for each in range(3)], 0)
    assert found >= 0.5
    assert false <= 1
