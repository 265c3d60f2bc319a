"""The long questions over a year of raw counters: their answers, and how much history they read."""

import json
import random
import shutil
import statistics
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import pytest

from benchmarks.accuracy.warehouse import Warehouse
from elt.transform.dbt_runner import run_dbt
from tests.dbt.rows import Rows, run_models_on

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("trend_builds")]

LAST = date(2026, 6, 30)
DAYS = [LAST - timedelta(n) for n in range(365)]
HOURS = sorted(datetime(day.year, day.month, day.day, hour, 30) for day in DAYS for hour in range(24))
CALLS = dict(zip(HOURS, random.Random(3).choices(range(100, 900), k=len(HOURS)), strict=True))
BIGINT = 2**63 - 1


def add_year(rows: Rows) -> None:
    calls, planted_ms = 0, 0
    for at in HOURS:
        calls += CALLS[at]
        planted_ms += CALLS[at] * (3 if LAST - at.date() < timedelta(7) else 2)
        row = {"instance_id": 1, "captured_at": at, "calls": calls, "rows_examined": 0}
        rows.add("query_snapshot", **row, query_id="planted", total_time_ms=planted_ms)
        rows.add("query_snapshot", **row, query_id="steady", total_time_ms=calls * 0.7)
        if at.hour == 0:
            rows.add("wait_event_snapshot", **row, event_name="io", wait_count=calls, total_ms=calls)


def add_extremes(rows: Rows) -> None:
    """The largest values that staging lets through, for long enough to reach every long question."""
    for at in HOURS[-24 * 100 :]:
        if at.hour < 2:
            ms = at.hour * (9.99e14 if LAST - at.date() < timedelta(7) else 1e13)
            for name, count in {"most": BIGINT, "many": 10**12, "slowest": 20}.items():
                row = {"instance_id": 2, "captured_at": at, "rows_examined": 0, "total_time_ms": ms}
                rows.add("query_snapshot", **row, query_id=name, calls=at.hour * count)
                rows.add("wait_event_snapshot", **row, event_name=name, wait_count=at.hour, total_ms=ms)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory: pytest.TempPathFactory) -> Warehouse:
    rows = Rows({1: "MYSQL", 2: "ORACLE"})
    for instance, engine in rows.engines.items():
        rows.add("database_instance", id=instance, name=engine.lower(), type=engine, created_at=HOURS[0])
    add_year(rows)
    add_extremes(rows)
    return run_models_on(rows.tables(), rows.engines, tmp_path_factory.mktemp("trends"))


def test_a_planted_half_reads_50_and_its_steady_neighbour_0(warehouse: Warehouse) -> None:
    recent_calls = sum(CALLS[at] for at in HOURS[-24 * 7 :])

    assert warehouse.query(
        "select query_id, increase_pct, extra_time_ms, is_regression from mart_query_regression"
        " where instance_id = 1 order by rank_in_instance"
    ) == [("planted", 50.0, recent_calls, True), ("steady", 0.0, 0.0, False)]


def test_a_slow_week_is_diluted_in_its_quarter(warehouse: Warehouse) -> None:
    share = sum(CALLS[at] for at in HOURS[-24 * 7 :]) / sum(CALLS[at] for at in HOURS[-24 * 91 :])

    assert warehouse.query(
        "select quarter, query_id, increase_pct, is_regression from mart_query_quarterly"
        " where instance_id = 1"
    ) == [("2026-Q2", "planted", round(50 * share, 1), False)]


def test_the_baseline_is_each_weekday_and_hours_mean_and_sample_deviation(warehouse: Warehouse) -> None:
    buckets: dict[tuple[int, int], list[int]] = {}
    for at in HOURS[-24 * 7 * 26 :]:
        buckets.setdefault((int(at.strftime("%w")), at.hour), []).append(CALLS[at])

    rows = warehouse.query(
        "select dow, hour, mean_delta_calls, stddev_delta_calls, observations from mart_baseline_longterm"
        " where query_id = 'steady'"
    )
    assert {row[:2]: row[2:] for row in rows} == {
        bucket: pytest.approx((statistics.mean(calls), statistics.stdev(calls), 26), abs=0.001)
        for bucket, calls in buckets.items()
    }


def test_the_percentiles_are_those_of_all_the_hours_sorted(warehouse: Warehouse) -> None:
    exact = warehouse.query(
        "select engine, date_trunc('month', dt)::date, quantile_cont(avg_latency_ms, [0.5, 0.95, 0.99])"
        " from fct_query_hourly join dim_instance using (instance_id) where delta_calls > 0 group by all"
    )
    found = warehouse.query(
        "select engine, month, [p50_hourly_mean_ms, p95_hourly_mean_ms, p99_hourly_mean_ms]"
        " from mart_engine_latency"
    )

    assert {row[:2]: row[2] for row in found} == {
        row[:2]: pytest.approx(row[2], rel=1e-12, abs=1e-6) for row in exact
    }


def test_usual_calls_kept_by_weekday_equal_a_fresh_build(warehouse: Warehouse, tmp_path: Path) -> None:
    copy = Warehouse.under(tmp_path, warehouse.engines)
    shutil.copytree(warehouse.dbt.workdir, copy.dbt.workdir)

    def built(change: str, day: date, *options: str) -> list[tuple[Any, ...]]:
        with copy.connect() as con:
            con.execute(f"{change}; create or replace table archive.build_days as select date '{day}' as dt")
        run_dbt(copy.dbt, ["run", "--select", "int_query_weekdays", *options])
        return copy.query("from int_query_weekdays order by all")

    # The newest two days go, though only one is built, and a day of a third weekday gets late rows.
    old = DAYS[31]
    built(f"delete from archive.published_days where dt >= '{DAYS[1]}'", LAST)
    kept = built(f"update fct_query_hourly set delta_calls = 7 where dt = '{old}'", old)

    assert kept == built("", old, "--full-refresh")


def test_the_largest_possible_counters_reach_every_answer(warehouse: Warehouse) -> None:
    def largest(mart: str, column: str) -> Any:
        return warehouse.query(f"select max({column}) from {mart} where engine = 'ORACLE'")[0][0]

    assert largest("mart_query_regression", "recent_calls") == BIGINT
    assert largest("mart_query_quarterly", "recent_calls") == BIGINT
    assert largest("mart_engine_latency", "calls") == BIGINT
    assert largest("mart_baseline_longterm", "mean_delta_calls") == 10**12
    assert largest("mart_wait_top", "total_delta_ms") > 9.99e14


def scans(node: dict[str, Any]) -> Iterator[tuple[str, int]]:
    if table := node.get("extra_info", {}).get("Table"):
        yield table.rpartition(".")[2], node["operator_cardinality"]
    for child in node.get("children", []):
        yield from scans(child)


def rows_read(con: duckdb.DuckDBPyConnection, sql: str, tables: list[str]) -> int:
    [(_, profile)] = con.sql(f"explain (analyze, format json) {sql}").fetchall()
    return sum(rows for table, rows in scans(json.loads(profile)) if table in tables)


def test_a_new_day_reads_no_more_daily_rows_after_a_year_than_after_190_days(warehouse: Warehouse) -> None:
    compiled = warehouse.dbt.target / "compiled"
    patterns = (
        "trends/mart_*.sql",
        "int_query_monthly.sql",
        "int_query_first_sightings.sql",
        "int_query_weekdays.sql",
        "shifts/int_*.sql",
    )
    models = {path.stem: path.read_text("utf-8") for pattern in patterns for path in compiled.rglob(pattern)}
    keys = dict.fromkeys(
        ["fct_query_hourly", "fct_query_daily", "int_query_sightings", "int_query_days"], "query_id"
    )
    keys["fct_wait_event_daily"] = "event_name"

    with warehouse.connect() as con:
        con.begin()
        # A new table, as in a run: after a delete the planner would still count a year of build days.
        con.execute("create or replace table archive.build_days as select ? as dt", [LAST])
        # The planner joins the other way round when a fact is as small as a list of days.
        for table, key in keys.items():
            con.execute(
                f"insert into {table} select t.* replace ({key} || n as {key}) from {table} t, range(9) r(n)"
            )
        year = {name: rows_read(con, sql, list(keys)) for name, sql in models.items()}
        for table in keys:
            con.execute(f"delete from {table} where dt <= ?", [DAYS[190]])
        half_year = {name: rows_read(con, sql, list(keys)) for name, sql in models.items()}
        con.rollback()

    assert {name for name in models if year[name]} == {
        *("mart_query_regression", "mart_query_traffic", "mart_baseline_longterm", "mart_engine_latency"),
        *(
            "mart_wait_top",
            "int_query_monthly",
            "int_query_first_sightings",
            "int_query_days",
            "int_query_weeks",
        ),
        *("int_query_step_days", "int_query_steps", "int_instance_events", "int_query_weekdays"),
    }
    assert [name for name in models if year[name] > half_year[name]] == []
