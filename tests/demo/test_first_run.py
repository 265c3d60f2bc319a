"""`lakehouse run`, with no arguments and one setting, on a DBTower that has been running for long."""

import pyarrow.parquet as pq
import pytest

from elt import clock
from elt.specs import SPECS
from lakehouse.config.settings import load_settings
from lakehouse.demo.schema import transaction
from tests.support import dbtower
from tests.support.small_lake import command, read_lake

# What DBTower added after its eighth migration.
BACK_TO_V8 = """
    DROP TABLE wait_event_snapshot, size_snapshot, index_usage_snapshot, config_param_change,
        config_snapshot, config_current_param, review_request, alert_history, baseline_longterm;
    ALTER TABLE database_instance DROP collection_enabled, DROP team_label, DROP console_url,
        DROP node_filter, DROP environment, DROP region, DROP cluster_label;
    ALTER TABLE backup_run DROP backup_type
"""
WITHOUT_INPUT = ("fct_wait_event_daily", "fct_size_daily", "mart_index_verdict", "mart_plan_regression")


def closed_rows(cursor, spec, today):
    present = dbtower.columns_of(cursor, spec.name)
    if not present:
        return []
    columns = ", ".join(name if name in present else "NULL" for name in spec.names)
    closed = f"WHERE {spec.time_column} < '{today}'" if spec.dated else ""
    cursor.execute(f"SELECT {columns} FROM {spec.name} {closed} ORDER BY id")
    return cursor.fetchall()


def archived_rows(storage, spec):
    files = (pq.ParquetFile(path) for path in (storage / "raw" / spec.name).rglob("*.parquet"))
    return sorted(tuple(row.values()) for file in files for row in file.read(spec.names).to_pylist())


@pytest.mark.parametrize(("change", "config_days"), [("SELECT", 365), (BACK_TO_V8, 0)], ids=["V31", "V8"])
def test_a_first_run_archives_and_publishes_everything(source_url, tmp_path, capsys, change, config_days):
    with transaction(source_url) as cursor:
        cursor.execute(change)
    dbtower.collect(source_url, {"POSTGRESQL": 500, "MYSQL": 3})
    env = {"LAKEHOUSE_SOURCE_URL": dbtower.reader_url(source_url), "LAKEHOUSE_HOME": str(tmp_path)}
    settings, today = load_settings(env), clock.now().date()

    outcome = command(capsys, env, "run")

    assert outcome.status == 0, outcome.err
    with transaction(source_url) as cursor:
        source = {spec.name: closed_rows(cursor, spec, today) for spec in SPECS}
    for spec in SPECS:
        assert archived_rows(settings.storage, spec) == source[spec.name], spec.name

    def one(query):
        return read_lake(settings, query)[0]

    # Ten calls lie between any two of an instance's snapshots.
    intervals = len(source["query_snapshot"]) - len(source["database_instance"])
    assert one("select sum(delta_calls) from fct_query_daily") == (10 * intervals,)
    assert one("select sum(samples) from fct_uptime_daily") == (len(source["health_sample"]),)
    assert one("select sum(success_runs) from fct_backup_daily") == (len(source["backup_run"]),)
    # The purge may have left nothing of the oldest day.
    (published_days,) = one("select count(*) from pipeline_published_days")
    assert published_days >= max(config_days, 35) - 1
    assert one("select count(*) from pipeline_day_status where state = 'held'") == (0,)
    assert one("select count(*) from mart_findings") == (0,), "a healthy fleet raises no false alarm"
    for table in WITHOUT_INPUT:
        assert one(f"select count(*), typeof(max(instance_id)) from {table}") == (0, "BIGINT")
