"""The counter facts are the same however the work is cut, and whichever short cuts the rows allow."""

import math
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from elt.archive import parquet
from elt.archive.contents import InstanceVersion
from elt.archive.origin import LAKE_ID_STEP, LakeIds
from elt.errors import BuildError
from elt.specs import DATED, QUERIES
from elt.transform import inputs, slices, warehouse
from elt.transform.dbt_runner import Dbt, run_dbt

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slices")]

START = datetime(2026, 3, 1)
DAYS = [START.date() + timedelta(n) for n in range(3)]
ENGINES = ["MYSQL", "POSTGRESQL", "MSSQL", "ORACLE", "MONGODB"]
SPECS = [spec for spec in DATED if spec.counters]
FACTS = ["fct_query_hourly", "fct_wait_event_hourly", "fct_wait_event_daily", "fct_index_daily"]
HELD, REUSED = {DAYS[0]: [3], DAYS[1]: [4, 5]}, 6
# How often each may happen to a batch or a row, on the instances that it happens to.
ODDITIES = {"restart": 0.02, "failover": 0.02, "fall": 0.01, "absence": 0.2, "nan": 0.01, "duplicate": 0.02}


def samples(rng, instance):
    """Dense around each midnight. Each instance has a few oddities of its own, and some have none."""
    odds = {name: often * (rng.random() < 0.3) for name, often in ODDITIES.items()}
    series = [("a", 0), ("b", 0), ("c", 0), ("d", 0), *[("a", 1)] * rng.randrange(2)]
    counters, other_node = dict.fromkeys(series, 1000), dict.fromkeys(series, 10**7)
    newcomer = rng.choice([START, START, START + timedelta(hours=24.5)])
    pace = rng.choice([4, 10])
    for minute in (24 * 60 * day + m for day in (1, 2) for m in range(-90, 90, pace)):
        at = START + timedelta(minutes=minute, seconds=rng.random() * 9)
        if rng.random() < odds["failover"]:
            counters, other_node = other_node, counters
        restarts = rng.random() < odds["restart"]
        for key in series:
            counters[key] = rng.randrange(50) + counters[key] * (
                not restarts and rng.random() >= odds["fall"]
            )
            if rng.random() >= odds["absence"] and (key[0] != "d" or at >= newcomer):
                count = counters[key]
                ms = math.nan if rng.random() < odds["nan"] else count * 0.37
                yield {
                    **{"instance_id": instance, "captured_at": at, "total_time_ms": ms, "total_ms": ms},
                    **dict.fromkeys(["query_id", "event_name", "table_name", "index_name"], key[0]),
                    **dict.fromkeys(["calls", "rows_examined", "wait_count", "scan_count"], count),
                    "revision": int(rng.random() < odds["duplicate"]),
                }


def write_files(folder, instances, seed=3, backwards=False):
    """A file per table, day and instance. In every fourth instance's, some rows came late."""
    files, rng = defaultdict(list), random.Random(seed)
    folder.mkdir()
    for instance in instances:
        rows = list(samples(rng, instance))
        for day in DAYS:
            own = [row for row in rows if row["captured_at"].date() == day][:: -1 if backwards else 1]
            groups = [own] if instance % 4 else [own[::2], own[1::2]]
            for spec in SPECS:
                path = folder / f"{spec.name}-{day}-{instance}.parquet"
                parquet.write(spec, [pa.Table.from_pylist(g, parquet.schema(spec)) for g in groups], path)
                files[spec.name].append(path)
    return files


def load(dbt, files, instances, build_days, batches=1440):
    coverage = [
        inputs.Coverage(day, spec.name, each, ENGINES[each % 5], 1, batches, 86400, 86400, "complete", None)
        for day in DAYS
        for spec in SPECS
        for each in instances
    ]
    versions = [
        InstanceVersion(REUSED, name, "MYSQL", at, True, False, at)
        for name, at in (("old", datetime(2020, 1, 1)), ("new", START + timedelta(2)))
    ]
    with warehouse.connect(dbt) as con:
        inputs.load(con, files, build_days, DAYS, coverage, [], HELD, LakeIds({REUSED: versions}, ()))


def facts(dbt, *loaded):
    load(dbt, *loaded)
    run_dbt(dbt, ["run", "--select", *(f"+{name}" for name in FACTS)])
    with warehouse.connect(dbt) as con:
        return {name: Counter(con.table(name).fetchall()) for name in FACTS}


INSTANCES = range(1, 41)


@pytest.fixture(scope="module")
def dbt(tmp_path_factory):
    return Dbt(tmp_path_factory.mktemp("slices"))


@pytest.fixture(scope="module")
def files(dbt):
    return write_files(dbt.workdir / "files", INSTANCES)


@pytest.fixture(scope="module")
def expected(dbt):
    """With no short cut: one slice, every day whole, and rows that must all be sorted."""
    built = facts(dbt, write_files(dbt.workdir / "backwards", INSTANCES, backwards=True), INSTANCES, DAYS, 1)
    with warehouse.connect(dbt) as con:
        told = "bool_or(has_restart), bool_or(has_failover), max(instance_id)"
        assert con.sql(f"select {told} from fct_query_hourly").fetchone() == (1, 1, REUSED + LAKE_ID_STEP)
    return built


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(slices, "SLICE_ROWS", 4000)


def test_slices_and_short_cuts_give_the_same_rows(dbt, files, expected, small_slices):
    assert len(slices.cut(QUERIES, files[QUERIES.name], 10**9)) > 2
    warehouse.discard(dbt)

    # The second build adds to the tables of the first, and starts from a day that it does not build.
    facts(dbt, files, INSTANCES, DAYS[:1])
    assert facts(dbt, files, INSTANCES, DAYS[1:]) == expected


def test_an_instance_too_large_for_one_slice_is_cut_by_days(dbt, files, expected, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_ROWS", 50)
    own = [path for path in files[QUERIES.name] if path.stem.endswith("-1")]
    assert len(slices.cut(QUERIES, own, 10**9)) > 1
    load(dbt, {QUERIES.name: own}, INSTANCES, DAYS)

    run_dbt(dbt, ["run", "--select", "fct_query_hourly"])

    with warehouse.connect(dbt) as con:
        built = Counter(con.table("fct_query_hourly").fetchall())
    assert built == Counter(row for row in expected["fct_query_hourly"].elements() if row[0] == 1)


def test_a_slice_that_fails_leaves_the_fact_and_its_source_whole(dbt, files, expected, small_slices):
    load(dbt, files, INSTANCES, DAYS)
    counts = "select (select count(*) from archive.query_snapshot), (select count(*) from fct_query_hourly)"
    with warehouse.connect(dbt) as con:
        before = con.sql(counts).fetchall()
        con.execute("create or replace view slices.query_snapshot_2 as select 1 as nothing")
        con.execute("comment on view slices.query_snapshot_2 is 'true'")

    with pytest.raises(BuildError, match="fct_query_hourly"):
        run_dbt(dbt, ["run", "--select", "fct_query_hourly"])

    with warehouse.connect(dbt) as con:
        assert con.sql(counts).fetchall() == before


def test_a_file_of_several_instances_is_not_sliced(files, small_slices, tmp_path):
    rows = [{"instance_id": each, "captured_at": START} for each in (1, 40)]
    parquet.write(QUERIES, [pa.Table.from_pylist(rows, parquet.schema(QUERIES))], tmp_path / "both.parquet")
    given = [*files[QUERIES.name], tmp_path / "both.parquet"]

    assert slices.cut(QUERIES, given, 10**9) == [slices.Slice(given)]
