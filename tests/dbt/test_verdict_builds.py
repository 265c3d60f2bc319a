"""The verdicts over raw rows: what their unit tests cannot show, since it takes more than one build."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import duckdb
import pytest

from benchmarks.accuracy.warehouse import Warehouse
from elt.transform.dbt_runner import run_dbt
from tests.dbt.rows import Rows, copy_of, run_models_on
from tests.dbt.test_trend_builds import rows_read

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("verdict_builds")]

DAYS = [date(2026, 1, 1) + timedelta(n) for n in range(200)]
CHANGE = DAYS[20]
BIGINT = 2**63 - 1
KEPT = (
    "int_plan_latency",
    "int_config_changes_marked",
    "int_config_evidence",
    "int_backup_months",
    "int_collection_months",
    "int_instance_months",
)
FACTS = (
    *("fct_query_hourly", "fct_query_daily", "fct_instance_size_daily", "fct_size_daily", "fct_index_daily"),
    *("fct_uptime_daily", "fct_config_change_daily", "int_backup_runs", "int_config_changes"),
    *("int_plan_sightings", "int_query_days", "fct_coverage_daily", "int_health_spans"),
)


def add_events(rows: Rows, instance: int, day: date) -> None:
    """A new plan and a changed parameter, at noon."""
    row = {"instance_id": instance, "captured_at": datetime.combine(day, time(12))}
    rows.add("plan_snapshot", **row, query_id="q", plan_hash=str(day))
    rows.add("config_param_change", **row, param_name="work_mem", new_value=str(day), change_kind="CHANGED")


def add_ordinary_instance(rows: Rows) -> None:
    """100 calls every six hours, which take 1 ms each until noon of the change and 2 ms after it."""
    calls = ms = 0
    for age, day in enumerate(DAYS):
        for at in (datetime.combine(day, time(hour)) for hour in range(0, 24, 6)):
            calls += 100
            ms += 200 if at > datetime.combine(CHANGE, time(12)) else 100
            row = {"instance_id": 1, "captured_at": at}
            rows.add("query_snapshot", **row, query_id="q", calls=calls, total_time_ms=ms, rows_examined=0)
        rows.add("size_snapshot", **row, object_name="t", data_bytes=1000 * age, index_bytes=0)
        rows.add("index_usage_snapshot", **row, table_name="t", index_name="i", scan_count=9_000_000)
        rows.add("config_snapshot", **row, change_count=0)
        rows.add("health_sample", instance_id=1, sampled_at=at, up=True, ping_millis=1)
        if day <= CHANGE + timedelta(7):
            rows.add("backup_run", instance_id=1, started_at=at, status="SUCCESS")
    rows.add("backup_run", instance_id=1, started_at=at, status="FAILED")
    # An outage that ends at midnight is the one kind that looks at another day.
    rows.add("health_sample", instance_id=1, sampled_at=datetime.combine(DAYS[-2], time(23, 59)), up=False)
    for day in (DAYS[0], CHANGE, DAYS[-2]):
        add_events(rows, 1, day)


def add_extreme_instance(rows: Rows) -> None:
    """The largest values that staging lets through."""
    for age, day in enumerate(DAYS[-20:]):
        for hour in (0, 1):
            row = {"instance_id": 2, "captured_at": datetime.combine(day, time(hour))}
            count = hour * BIGINT
            ms = hour * (9.99e14 if age > 10 else 0.001)
            rows.add("query_snapshot", **row, query_id="q", calls=count, total_time_ms=ms, rows_examined=0)
            rows.add("index_usage_snapshot", **row, table_name="t", index_name="i", scan_count=count)
            rows.add(
                "health_sample", instance_id=2, sampled_at=row["captured_at"], up=True, ping_millis=count
            )
        for name in "ab":
            size = {"data_bytes": BIGINT // 19 * age, "index_bytes": 0, "object_name": name}
            rows.add(
                "size_snapshot", **row, **size, volume_total_bytes=1, volume_available_bytes=BIGINT >> age
            )
    for day in (DAYS[-20], DAYS[-10]):
        add_events(rows, 2, day)


def set_build_days(con: duckdb.DuckDBPyConnection, days: list[date]) -> None:
    con.execute("create or replace table archive.build_days as select unnest(?) as dt", [days])


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory: pytest.TempPathFactory) -> Warehouse:
    rows = Rows({1: "MYSQL", 2: "MSSQL"})
    for instance, engine in rows.engines.items():
        rows.add("database_instance", id=instance, name=engine, type=engine, created_at=datetime(2026, 1, 1))
    add_ordinary_instance(rows)
    add_extreme_instance(rows)
    return run_models_on(rows.tables(), rows.engines, tmp_path_factory.mktemp("verdicts"))


@pytest.fixture
def copy(warehouse: Warehouse, tmp_path: Path) -> Warehouse:
    return copy_of(warehouse, tmp_path)


def test_a_flip_a_change_and_a_backup_of_half_a_year_ago_are_still_judged(warehouse: Warehouse) -> None:
    def old(columns: str, mart: str, day: str) -> list[tuple[Any, ...]]:
        return warehouse.query(f"select {columns} from {mart} where {day} = '{CHANGE}'")

    assert old("verdict, latency_ratio", "mart_plan_regression", "flip_dt") == [("REGRESSED", 2)]
    assert old("correlation, latency_ratio, size_beyond_trend_pct", "mart_config_impact", "change_dt") == [
        ("followed_by_regression", 2, 0)
    ]
    assert old("rpo_status, gap_days", "mart_backup_rpo", "last_success_dt - 7") == [("breach", 172)]


def test_the_largest_possible_values_reach_every_verdict(warehouse: Warehouse) -> None:
    columns = {
        "mart_plan_regression": "after_calls",
        "mart_config_impact": "after_calls",
        "mart_index_verdict": "total_scans",
        "mart_capacity_forecast": "table_bytes",
    }
    for mart, column in columns.items():
        assert warehouse.query(f"select max({column}) from {mart} where instance_id = 2") == [(BIGINT,)], mart


def test_days_that_arrive_late_give_the_evidence_of_a_single_build(
    warehouse: Warehouse, copy: Warehouse
) -> None:
    def evidence(of: Warehouse) -> dict[str, list[tuple[Any, ...]]]:
        return {model: of.query(f"from {model} order by all") for model in KEPT}

    def build_after(change: str) -> dict[str, list[tuple[Any, ...]]]:
        with copy.connect() as con:
            set_build_days(con, late)
            for fact in FACTS:
                con.execute(change.format(fact=fact))
        run_dbt(copy.dbt, ["run", "--select", *KEPT])
        return evidence(copy)

    # The furthest days that a change and a flip look at.
    late = [CHANGE + timedelta(7), DAYS[-2] - timedelta(3)]
    whole = evidence(warehouse)
    without = build_after(
        "create table late_{fact} as from {fact} semi join archive.build_days using (dt);"
        "delete from {fact} where dt in (from archive.build_days)"
    )

    def changed_days(model: str) -> set[date]:
        changed = [row for row in whole[model] if row not in without[model]]
        return {day for day in DAYS if any(day in row for row in changed)}

    assert changed_days("int_plan_latency") == {DAYS[-2]}
    assert CHANGE in changed_days("int_config_evidence")
    assert changed_days("int_backup_months") == {DAYS[0]}
    assert build_after("insert into {fact} from late_{fact}") == whole


def test_a_new_day_reads_no_more_fact_rows_after_200_days_than_after_100(
    warehouse: Warehouse, copy: Warehouse
) -> None:
    compiled = (warehouse.dbt.target / "compiled").rglob("models/*/verdicts/*.sql")
    models = {path.stem: path.read_text("utf-8") for path in compiled}

    with copy.connect() as con:
        set_build_days(con, DAYS[-1:])
        # The planner joins the other way round when a fact is as small as a list of days.
        for table in (*FACTS, "int_instance_targets"):
            fleet = f"select t.* replace (2 * n + instance_id as instance_id) from {table} t, range(150) r(n)"
            con.execute(f"create or replace table {table} as {fleet}")
        long = {name: rows_read(con, sql, list(FACTS)) for name, sql in models.items()}
        for fact in FACTS:
            # Telling a quarterly purge from a one-off takes 190 days of sizes, a row an instance a day.
            kept_days = 190 if fact == "fct_instance_size_daily" else 100
            con.execute(f"delete from {fact} where dt < ?", [DAYS[-kept_days]])
        short = {name: rows_read(con, sql, list(FACTS)) for name, sql in models.items()}

    assert all(
        long[name]
        for name in (*KEPT, "int_capacity_days", "mart_index_verdict", "mart_uptime_slo", "fct_outage")
    )
    assert [name for name in models if long[name] > short[name]] == []
