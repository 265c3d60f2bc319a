"""An endpoint that moves to another node invents no calls, waits or scans, and a real rush loses none."""

from datetime import datetime, timedelta
from math import ceil

import pytest

from tests.dbt.rows import Rows, run_models_on

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("failovers")]

START = datetime(2026, 3, 1)
M = 10**6
# Each case's counters before and after it moves to the other node, its minutes between samples, and its hour.
FAILOVERS = {
    "up": ([2 * M], [7 * M], 60, 36),
    "down": ([7 * M], [2 * M], 60, 36),
    "up, sampled often": ([2 * M, 5 * M], [7 * M, 6 * M], 3, 36),
    "down, sampled often": ([7 * M, 6 * M], [2 * M, 5 * M], 3, 36),
    "both ways": ([2 * M, 7 * M, 3 * M, 9 * M], [7 * M, 2 * M, 4 * M, 8 * M], 60, 36),
    "up at midnight": ([2 * M], [7 * M], 60, 24),
    "down in the day's last interval": ([7 * M], [2 * M], 60, 47),
    "up, sampled every six hours": ([2 * M], [7 * M], 360, 36),
    "down, sampled every six hours": ([7 * M], [2 * M], 360, 42),
}
# The hours with that many times the calls, for so many of three queries.
RUSHES = {
    "one hour": (range(36, 37), 100, 3),
    "the day's last hour": (range(47, 48), 100, 3),
    "a thousandfold for two hours": (range(36, 38), 1000, 3),
    "some hours": (range(30, 36), 100, 3),
    "a thousandfold for hours": (range(30, 36), 1000, 3),
    "one query's batch job": (range(36, 37), 50_000, 1),
}
# Counters that move only once in three days, and what that adds.
IDLE = {
    "idle, up": ([2 * M], [7 * M], 0),
    "idle, both ways": ([2 * M, 3 * M, 7 * M], [7 * M, 4 * M, 2 * M], 0),
    "idle but for a job": ([2 * M, M], [2 * M + 50_000, M + 50_000], 100_000),
    "idle but for a job's first run": ([0], [M], M),
}
IDS = {
    name: number for number, name in enumerate([*FAILOVERS, *RUSHES, *IDLE, "baseline", "returned"], start=1)
}
FACTS = {
    "fct_query_daily": "delta_calls",
    "fct_wait_event_daily": "delta_count",
    "fct_index_daily": "delta_scans",
}


def add(rows, case, minute, key, count):
    row = {"instance_id": IDS[case], "captured_at": START + timedelta(minutes=minute)}
    rows.add("query_snapshot", **row, query_id=str(key), calls=count, total_time_ms=count, rows_examined=0)
    rows.add("wait_event_snapshot", **row, event_name=str(key), wait_count=count, total_ms=count)
    rows.add("index_usage_snapshot", **row, table_name="t", index_name=str(key), scan_count=count)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """Every counter rises by 100 an hour."""
    rows = Rows(dict.fromkeys(IDS.values(), "MYSQL"))
    rows.add("database_instance", id=IDS["baseline"], name="baseline", type="MYSQL", created_at=START)
    for case, (before, after, step, hour) in FAILOVERS.items():
        for minute in range(0, 72 * 60, step):
            for key, start in enumerate(before if minute < 60 * hour else after):
                add(rows, case, minute, key, start + 100 * minute // 60)
    for case, (hours, factor, queries) in RUSHES.items():
        for hour in range(72):
            rushed = sum(each <= hour for each in hours)
            for key in range(3):
                add(rows, case, 60 * hour, key, M + 100 * (hour + (key < queries) * (factor - 1) * rushed))
    for case, (before, after, _) in IDLE.items():
        for hour in range(72):
            for key, count in enumerate(before if hour < 36 else after):
                add(rows, case, 60 * hour, key, count)
    for hour in range(72):
        for key in range(3):
            add(rows, "returned", 60 * hour, key, M + 100 * (hour + 999 * ((hour >= 60) + (hour >= 61))))
    for hour, count in ((5, M), (61, 10)):
        add(rows, "returned", 60 * hour, 3, count)
    for hour in range(24 * 70):
        add(rows, "baseline", 60 * hour, 0, 2 * M + 100 * hour + 5 * M * (500 <= hour < 1000))
    return run_models_on(rows.tables(), rows.engines, tmp_path_factory.mktemp("failovers"))


def second_day(warehouse, case):
    return {
        row
        for fact, column in FACTS.items()
        for row in warehouse.query(
            f"select sum({column}), bool_or(is_lower_bound) from {fact}"
            f" where instance_id = {IDS[case]} and dt = '2026-03-02'"
        )
    }


@pytest.mark.parametrize("case", FAILOVERS)
def test_the_interval_of_a_failover_is_unknown_and_marked(warehouse, case):
    keys, _, step, _ = FAILOVERS[case]
    assert second_day(warehouse, case) == {(len(keys) * (2400 - 100 * step // 60), True)}


@pytest.mark.parametrize("case", FAILOVERS)
def test_a_failover_is_listed_in_the_hour_of_the_other_nodes_first_sample(warehouse, case):
    *_, step, hour = FAILOVERS[case]
    first = START + timedelta(minutes=step * ceil(60 * hour / step))
    listed = warehouse.query(f"select hour_at, is_failover from fct_restart where instance_id = {IDS[case]}")
    assert listed == [(first.replace(minute=0), True)]


@pytest.mark.parametrize("case", RUSHES)
def test_a_real_rush_counts_in_full(warehouse, case):
    hours, factor, queries = RUSHES[case]
    assert second_day(warehouse, case) == {(3 * 2400 + queries * 100 * (factor - 1) * len(hours), False)}


def test_a_fall_since_two_days_ago_is_no_evidence_since_a_daily_build_cannot_see_it(warehouse):
    calls = f"select sum(delta_calls) from fct_query_daily where instance_id = {IDS['returned']}"
    assert warehouse.query(f"{calls} and dt = '2026-03-03'") == [(3 * (2400 + 2 * 99_900),)]


@pytest.mark.parametrize("case", IDLE)
def test_on_an_idle_day_a_failover_adds_nothing_and_a_job_counts(warehouse, case):
    added = IDLE[case][2]
    assert second_day(warehouse, case) == {(added, added == 0)}


def test_the_baseline_and_the_index_verdict_leave_failovers_out(warehouse):
    assert warehouse.query(
        "select count(*), min(mean_delta_calls), max(mean_delta_calls), max(stddev_delta_calls)"
        " from mart_baseline_longterm"
    ) == [(7 * 24, 100, 100, 0)]
    assert warehouse.query("select total_scans from mart_index_verdict") == [(100 * (24 * 70 - 3),)]
