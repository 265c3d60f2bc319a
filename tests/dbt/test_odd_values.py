"""Every model, on seeded values from the whole range of every source column."""

import math
import random
from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from elt.marks import Mark
from elt.specs import DATED, SPECS, Type
from tests.dbt.rows import run_models_on

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("odd_values")]

START, DAYS = datetime(2026, 2, 20), 45
BIGINT = 2**63 - 1
ENGINES = ["MYSQL", "POSTGRESQL", "MSSQL", "ORACLE", "MONGODB"]
ODD = {-BIGINT - 1: "MYSQL", BIGINT: "MSSQL"} | {n: ENGINES[n % 5] for n in range(10, 70)}
HEALTHY, OVERFLOW = 1, 2
EDGES = {
    Type.BIGINT: [0, 0, 1, 9, -1, 2**31, 2**53 + 1, 2**62, BIGINT - 1, BIGINT, -BIGINT - 1],
    Type.INT: [0, 1, -1, 2**31 - 1, -(2**31)],
    Type.FLOAT: [0.0, -0.0, 5e-324, 0.001, 9.0, -1.0, 9.99e14, 1e15, 1.7e308, math.inf, -math.inf, math.nan],
    Type.BOOL: [True, False],
    # In microseconds: both infinities, PostgreSQL's first and last years, the years 1 and 9999, and 2026.
    Type.TIMESTAMP: [BIGINT, -BIGINT, -210 * 10**15, 922 * 10**16, -62 * 10**15, 253 * 10**15, 1772 * 10**12],
}
WORDS = {
    "status": ["SUCCESS", "FAILED", "UNSUPPORTED"],
    "backup_type": ["FULL", "LOG", None],
    "verify_status": ["VERIFIED", "FAILED", None],
    "type": ["FULL", "LOG", "PHYSICAL"],
    "change_kind": ["CHANGED", "ADDED", "REMOVED"],
}
TEXTS = ["", "{0} %s \\ (", "it's 한글\n"]


def value(rng, column, bits):
    if column.type is Type.TEXT:
        return rng.choice(WORDS.get(column.name, TEXTS))
    if column.type in (Type.BIGINT, Type.FLOAT) and rng.random() < 0.7:
        return rng.getrandbits(bits if column.type is Type.BIGINT else min(bits, 49))
    return rng.choice(EDGES[column.type])


def odd_rows(rng, spec, instance):
    """Each instance's values change magnitude once, so that verdicts have something to judge."""
    turn, sizes = rng.randrange(DAYS), [rng.choice([3, 20, 40, 62, 63]) for _ in range(2)]
    hours = range(0, 24 * DAYS, 8) if spec.sampling else rng.sample(range(24 * DAYS), 5)
    for hour in hours:
        for _ in range(rng.randrange(1, 5)):
            row = {column.name: value(rng, column, sizes[hour > 24 * turn]) for column in spec.columns}
            at = {spec.time_column: microseconds(hour)} if spec.dated else {"seen_at": microseconds(0)}
            yield row | at | {"instance_id": instance}


def microseconds(hour):
    return (START + timedelta(hours=hour) - datetime(1970, 1, 1)) // timedelta(microseconds=1)


def sample(instance, hour, calls, ms):
    counters = {"calls": calls, "total_time_ms": ms, "rows_examined": 0}
    return {"instance_id": instance, "captured_at": microseconds(hour), "query_id": "q", **counters}


def table(spec, rows):
    types = {Type.FLOAT: pa.float64(), Type.BOOL: pa.bool_(), Type.TEXT: pa.string()}
    fields = [(each.name, types.get(each.type, pa.int64())) for each in spec.columns]
    if spec.dated:
        return pa.Table.from_pylist(rows, pa.schema(fields)).drop_columns("id")
    return pa.Table.from_pylist(rows, pa.schema([*fields, ("seen_at", pa.int64())]))


@pytest.fixture(scope="module")
def tables():
    rng = random.Random(5)
    rows = {spec.name: [row for instance in ODD for row in odd_rows(rng, spec, instance)] for spec in SPECS}
    engines = ODD | {HEALTHY: "MYSQL", OVERFLOW: "MYSQL"}
    rows["database_instance"] = [
        row | {"id": instance, "name": str(instance), "type": engine, "collection_enabled": True}
        for (instance, engine), row in zip(engines.items(), rows["database_instance"], strict=False)
    ]
    for number, row in enumerate(rows["backup_policy_entity"]):
        row["id"] = number
    rows["query_snapshot"] += [
        sample(OVERFLOW, *each) for each in [(0, BIGINT - 1, 1.0), (1, 0, 9.0), (1, 2**62, 1.0)]
    ]
    rows["query_snapshot"] += [
        sample(HEALTHY, n, 10 * n, math.nan if n == 5 else 20.0 * n) for n in range(11)
    ]
    return {spec.name: table(spec, rows[spec.name]) for spec in SPECS}, engines


@pytest.fixture(scope="module")
def warehouse(tables, tmp_path_factory):
    marks = [Mark.new("release", START + timedelta(DAYS // 2), {}, "ci")]
    return run_models_on(*tables, tmp_path_factory.mktemp("odd"), marks=marks)


def test_every_row_is_in_the_audit(tables, warehouse):
    audit = "select table_name, sum(used_rows + rejected_rows) from fct_row_audit_daily group by all"
    assert dict(warehouse.query(audit)) == {spec.name: len(tables[0][spec.name]) for spec in DATED}


def test_an_odd_row_costs_only_itself(warehouse):
    assert warehouse.query(
        f"select delta_calls, avg_latency_ms from fct_query_daily where instance_id = {HEALTHY}"
    ) == [(100, 2.0)]


def test_the_odd_values_reach_every_mart_and_none_holds_nan_or_infinity(warehouse):
    with warehouse.connect() as con:
        columns = con.sql(
            "select table_name, list(column_name) filter (where data_type in ('DOUBLE', 'TIMESTAMP', 'DATE'))"
            " from duckdb_columns() where table_name similar to '(mart|fct|dim)_.*' group by all"
        ).fetchall()
        empty = {name for name, _ in columns if not con.sql(f"from {name} limit 1").fetchall()}
        spoiled = [
            (name, column)
            for name, own in columns
            for column in own or ()
            if con.sql(f"from {name} where not isfinite({column}) limit 1").to_arrow_table()
        ]

    # These need longer histories. test_trend_builds.py takes the largest values through them.
    assert empty <= {"mart_baseline_longterm"}
    assert spoiled == []
