"""The facts of an unruly fleet: the same however the days are cut, and whole whatever the values."""

import json
import math
import random
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from benchmarks.accuracy.warehouse import Warehouse
from elt.errors import BuildError
from elt.marks import Mark, record_mark
from elt.specs import DATED
from elt.storage.directory import DirectoryStore
from elt.transform.build import Transform
from elt.transform.dbt_runner import PACKAGED_PROJECT, run_dbt
from elt.transform.instance_edits import InstanceRange
from elt.transform.pieces import Piece, Pieces
from elt.transform.project import read_graph
from tests.dbt.rows import Rows, copy_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("fact_builds")]

START = datetime(2026, 1, 29)
DAYS = [START.date() + timedelta(n) for n in range(7)]
ADMITTED = DAYS[:4] + DAYS[5:]
ENGINES = dict(enumerate(["MYSQL", "POSTGRESQL", "MSSQL", "ORACLE", "MONGODB"] * 4, start=1))
EXTREME = 99
BIGINT = 2**63 - 1
TEXT = "select '한글 \\ \"\n' -- 😀"
FACTS = [path.stem for path in PACKAGED_PROJECT.glob("models/marts/facts/*.sql")]
PUBLIC = FACTS + [path.stem for path in PACKAGED_PROJECT.glob("models/marts/trends/*.sql")]
# Seven days are too few for the other long questions, which keep nothing from one build to the next.
COMPARED = [*FACTS, "int_query_monthly", "int_query_weeks", "int_instance_events"]
COMPARED += ["mart_engine_latency", "mart_wait_top", "fct_outage", "fct_restart", "int_collection_months"]


def add_counters(rows: Rows, rng: random.Random, instance: int) -> None:
    """Few batches and short lists, so that restarts, failovers, absences and midnight meet in every way."""
    counters = dict.fromkeys([("a", 0), ("a", 1), ("b", 0), ("c", 0), ("d", 0)], 1000)
    other_node = dict.fromkeys(counters, 10**7)
    for hour in range(0, 24 * len(DAYS), 6):
        if rng.random() < 0.1:
            counters, other_node = other_node, counters
        at = {"instance_id": instance, "captured_at": START + timedelta(hours=hour)}
        restarts = rng.random() < 0.2
        for key in counters:
            counters[key] = rng.randrange(50) + (0 if restarts or rng.random() < 0.1 else counters[key])
        for (name, _), count in rng.sample(sorted(counters.items()), rng.randrange(6)):
            row = {**at, "revision": int(rng.random() < 0.03)}
            ms = math.nan if rng.random() < 0.03 else count * 0.37
            text = TEXT if name == "a" else f"{name} = {hour}"
            counts = {"calls": count, "total_time_ms": ms, "rows_examined": count}
            rows.add("query_snapshot", **row, **counts, query_id=name, query_text=text)
            rows.add("wait_event_snapshot", **row, event_name=name, wait_count=count, total_ms=ms)
            rows.add("index_usage_snapshot", **row, table_name="t", index_name=name, scan_count=count)
            rows.add("size_snapshot", **row, object_name=name, data_bytes=count, index_bytes=1)


def add_events(rows: Rows, rng: random.Random, instance: int) -> None:
    for hour in rng.sample(range(24 * len(DAYS)), 8):
        at = START + timedelta(hours=hour)
        row = {"instance_id": instance, "captured_at": at, "sampled_at": at, "started_at": at}
        rows.add("health_sample", **row, up=rng.random() < 0.8, ping_millis=rng.randrange(9))
        rows.add("plan_snapshot", **row, query_id="a", plan_hash=rng.choice("AB"))
        rows.add("config_snapshot", **row, change_count=1, baseline=False)
        rows.add("config_param_change", **row, param_name="work_mem", change_kind="CHANGED")
        rows.add("backup_run", **row, status=rng.choice(["SUCCESS", "FAILED"]))


def add_extremes(rows: Rows) -> None:
    floats = {"largest": 9.99e14, "huge": 1e308, "inf": math.inf, "nan": math.nan, "negative": -1e308}
    for hour, count in enumerate([0, BIGINT, 0, BIGINT, -BIGINT - 1]):
        at = START + timedelta(hours=hour)
        row = {"instance_id": EXTREME, "captured_at": at, "sampled_at": at}
        for name, value in [*floats.items(), ("twice", 1.0), ("twice", 1.0)]:
            ms = value if count else 0.0
            rows.add(
                "query_snapshot", **row, query_id=name, calls=count, total_time_ms=ms, rows_examined=count
            )
            rows.add("wait_event_snapshot", **row, event_name=name, wait_count=count, total_ms=ms)
            rows.add("index_usage_snapshot", **row, table_name="t", index_name=name, scan_count=count)
            rows.add("size_snapshot", **row, object_name=name, data_bytes=count, index_bytes=count)
            rows.add("health_sample", **row, up=True, ping_millis=count)


def add_registry(rows: Rows) -> None:
    row = {"type": "MYSQL", "created_at": START, "seen_at": START}
    rows.add("database_instance", **row, id=50, name="before-reinstall")
    rows.add("database_instance", **row, id=50, name="orders", revision=1)
    rows.add("database_instance", **row, id=50, name="orders", revision=2, team_label="shop")
    rows.add("database_instance", **row, id=1, name="billing")
    rows.add("database_instance", **row, id=2, name="gone")
    rows.add("database_instance", **row, id=2, name="gone", revision=1, is_deleted=True)


@pytest.fixture(scope="module")
def rows() -> Rows:
    rows, rng = Rows({**ENGINES, EXTREME: "MYSQL"}), random.Random(11)
    for instance in ENGINES:
        add_counters(rows, rng, instance)
        add_events(rows, rng, instance)
    add_extremes(rows)
    add_registry(rows)
    return rows


@pytest.fixture(scope="module")
def warehouse(rows: Rows, tmp_path_factory: pytest.TempPathFactory) -> Warehouse:
    warehouse = rows.archived(tmp_path_factory.mktemp("facts"))
    record_mark(warehouse.archive.store, Mark.new("release", START + timedelta(days=2), {}, "ci"))
    warehouse.build(ADMITTED)
    return warehouse


@pytest.fixture
def copy(warehouse: Warehouse, tmp_path: Path) -> Warehouse:
    return copy_of(warehouse, tmp_path)


def contents(warehouse: Warehouse) -> dict[str, Counter[tuple[Any, ...]]]:
    with warehouse.connect() as con:
        return {name: Counter(con.table(name).fetchall()) for name in COMPARED}


def types(warehouse: Warehouse) -> dict[str, list[tuple[Any, ...]]]:
    with warehouse.connect() as con:
        return {name: con.sql(f"describe {name}").fetchall() for name in PUBLIC}


def test_days_admitted_and_withdrawn_in_any_order_equal_one_build(
    warehouse: Warehouse, copy: Warehouse
) -> None:
    copy.dbt.warehouse.unlink()
    admitted: set[date] = set()
    # A listed day comes in, or goes out if it was in.
    for step in ([5, 2], [0, 3, 4], [2, 6], [1, 2, 4]):
        admitted ^= {DAYS[n] for n in step}
        copy.build(admitted)

    expected = contents(warehouse)
    assert admitted == set(ADMITTED)
    assert all(expected.values())
    assert warehouse.query("from fct_query_hourly where has_failover")
    assert contents(copy) == expected


def test_pieces_that_are_fetched_from_the_storage_equal_one_build(warehouse, copy, tmp_path, monkeypatch):
    copy.dbt.warehouse.unlink()
    store, admitted = DirectoryStore(tmp_path / "facts"), copy.admitted(ADMITTED)
    for piece in (
        Piece(tuple(ADMITTED[2:]), InstanceRange(first=8)),
        Piece(tuple(ADMITTED[2:]), InstanceRange(last=7)),
        Piece(tuple(ADMITTED[:2])),
    ):
        Pieces(admitted, copy.dbt, store).build(piece)
    # The rollups then take two invocations.
    [(rows,)] = warehouse.query("select count(*) from fct_query_hourly")
    monkeypatch.setattr("elt.transform.build.CHUNK_ROWS", 2 * rows)
    transform = Transform(copy.archive, copy.dbt, admitted.by_day, admitted.coverage, (), facts_store=store)
    totals = set()
    transform.run(lambda done, total: totals.add(total))

    assert read_graph(copy.dbt).facts_are_per_instance and totals == {2}
    assert (transform.fetched_days, transform.computed_days) == (set(ADMITTED), set())
    assert contents(copy) == contents(warehouse)


def test_empty_inputs_give_empty_marts_of_the_same_types(warehouse: Warehouse, tmp_path: Path) -> None:
    empty = Rows().archived(tmp_path)
    empty.build([])

    assert types(empty) == types(warehouse)
    assert [name for name in PUBLIC if empty.query(f"from {name}")] == []


def test_every_archived_row_is_counted_once(rows: Rows, warehouse: Warehouse) -> None:
    audit = warehouse.query(
        "select table_name, dt, archived_rows, duplicate_rows, rejected_rows from fct_row_audit_daily"
    )
    parts = defaultdict(list)
    for spec in DATED:
        for row in rows.by_table[spec.name]:
            if row[spec.time_column].date() in ADMITTED:
                parts[spec.name, row[spec.time_column].date()].append(row)

    assert {row[0] for row in audit} == {spec.name for spec in DATED}
    assert {row[:2]: row[2:4] for row in audit} == {
        key: (len(part), sum(row["revision"] > 0 for row in part)) for key, part in parts.items()
    }
    assert {row[1]: row[4] for row in audit if row[0] == "query_snapshot"} == {
        day: sum(
            row["revision"] == 0 and not (row["calls"] >= 0 and 0 <= row["total_time_ms"] < 1e15)
            for row in parts["query_snapshot", day]
        )
        for day in ADMITTED
    }


def test_sums_too_large_for_their_column_stop_at_its_limit_and_say_so(warehouse: Warehouse) -> None:
    def largest(table: str, columns: str) -> list[tuple[Any, ...]]:
        return warehouse.query(
            f"from (select {columns} from {table} where instance_id = {EXTREME}) order by 1"
        )[-1:]

    capped = [(BIGINT, Decimal("999999999999999.999"), True)]
    assert largest("fct_query_daily", "delta_calls, delta_total_time_ms, is_lower_bound") == capped
    assert largest("fct_wait_event_daily", "delta_count, delta_ms, is_lower_bound") == capped
    assert largest("fct_index_daily", "delta_scans, is_lower_bound") == [(BIGINT, True)]
    assert largest("fct_instance_size_daily", "total_bytes, is_lower_bound") == [(BIGINT, True)]


def test_a_text_is_stored_once_and_exactly(warehouse: Warehouse) -> None:
    assert warehouse.query("select distinct query_text from dim_query where query_id = 'a'") == [(TEXT,)]
    assert warehouse.query("select query_text from int_query_texts").count((TEXT,)) == 1


def test_an_instance_is_its_latest_version_and_a_reused_id_makes_two(warehouse: Warehouse) -> None:
    assert warehouse.query(
        "select instance_name, team_label, collection_enabled, is_retired, previous_names"
        " from dim_instance order by instance_id"
    ) == [
        ("billing", None, True, False, None),
        ("gone", None, True, True, None),
        ("before-reinstall", None, True, True, None),
        ("orders", "shop", True, False, None),
    ]


def test_the_data_tests_catch_spoiled_facts_on_build_days_only(copy: Warehouse) -> None:
    with copy.connect() as con:
        con.execute("insert into fct_query_hourly from fct_query_hourly where dt = ?", [DAYS[1]])
        con.execute("delete from fct_row_audit_daily where dt = ?", [DAYS[1]])
    with pytest.raises(BuildError):
        run_dbt(copy.dbt, ["test", "--select", "path:tests/facts"])
    results = json.loads((copy.dbt.target / "run_results.json").read_bytes())["results"]
    assert {result["status"] for result in results} == {"fail"}

    with copy.connect() as con:
        con.execute("delete from archive.build_days where dt = ?", [DAYS[1]])
        assert [con.sql(result["compiled_code"]).fetchall() for result in results] == [[]] * len(results)
