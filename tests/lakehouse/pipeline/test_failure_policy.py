"""The command line and the DAG fail alike: rows are saved first, and each failure is alerted and recorded."""

import os
import signal
from contextlib import closing, contextmanager

import psycopg2
import pytest
from psycopg2.extensions import parse_dsn

from lakehouse.alerting.heartbeat import read_heartbeat
from lakehouse.cli import invoke
from lakehouse.doctor import grants
from lakehouse.pipeline import runner
from tests.dags.rig import until
from tests.support.child import Boundary, Child
from tests.support.dag_steps import THROUGH_BOTH, run_chain, run_dag
from tests.support.roles import login
from tests.support.site import ON_BOTH, object_key
from tests.support.source import ago, at

FAILED_STAGES = "select distinct failed_stage from pipeline_run_log where failed_stage is not null"


def recorded_errors(site):
    return b"".join(site.store.read(key)[0] for key in site.store.tags("control/runs")).decode()


@contextmanager
def table_locked(source, table):
    with closing(psycopg2.connect(source.url)) as connection:
        connection.cursor().execute(f"lock table {table}")
        yield


@THROUGH_BOTH
@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("TARGETS", "targets.toml", "uptime_pct"),
        ("MEMORY_MB", "lots", "LAKEHOUSE_MEMORY_MB"),
        ("CATALOG_URL", "nonsense", "LAKEHOUSE_CATALOG_URL"),
        ("DBT_PROJECT", "nowhere", "LAKEHOUSE_DBT_PROJECT"),
        ("START_DELAY_MINUTES", "soon", "LAKEHOUSE_START_DELAY_MINUTES"),
    ],
)
def test_a_bad_setting_costs_no_row(site, source, through, name, value, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "targets.toml").write_text("[defaults]\nuptime_pc = 99")
    source.fill(ago(1), 1, 2)
    site.env[f"LAKEHOUSE_{name}"] = value
    assert named in run_chain(site, through, expect=64)
    del site.env[f"LAKEHOUSE_{name}"]
    assert site.archived_ids() == source.ids()
    [message] = site.alerts.messages
    assert named in message and named in recorded_errors(site)
    assert site.settings.lake.catalog.exists() == (name != "CATALOG_URL")


@THROUGH_BOTH
@pytest.mark.parametrize("table", ["backup_run", "database_instance"])
@pytest.mark.parametrize("fault", ["lock", "grant"])
def test_one_tables_failure_holds_only_the_days_that_it_leaves_incomplete(
    site, source, through, table, fault
):
    site = site.with_env(LAKEHOUSE_SOURCE_URL=login(source.url, grants.for_reader))
    role = parse_dsn(site.env["LAKEHOUSE_SOURCE_URL"])["user"]
    for day in (3, 2, 1):
        source.fill(ago(day), 1, 2)
        source.backup(1, at(ago(day), 1))
    site.offload(last=ago(2))
    site.command("gate", "--to", ago(2))
    source.late_row(ago(2))
    if fault == "lock":
        with table_locked(source, table):
            run_chain(site.with_env(LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS="1"), through, expect=1)
    else:
        source.sql(f"revoke select on {table} from {role}")
        run_chain(site, through, expect=64)
        source.sql(f"grant select on {table} to {role}")
    assert site.archived_ids() == source.ids()
    assert site.lake_days() == [ago(3), ago(2)] and len(site.published()) == 193
    [message] = site.alerts.messages
    assert table in message and site.lake(FAILED_STAGES) == [("offload",)]
    assert read_heartbeat(site.store) is None
    site.offload()
    assert site.judge(ago(1)).admitted


@THROUGH_BOTH
def test_a_failed_write_back_is_in_the_run_log_and_silences_no_heartbeat(site, source, through):
    source.fill(ago(1), 1, 2)
    # The tiny project has no baseline to write.
    run_chain(site.with_env(LAKEHOUSE_WRITEBACK_URL=source.url), through, expect=1)
    assert site.published() == source.ids() and read_heartbeat(site.store).day == ago(1)
    assert site.lake(FAILED_STAGES) == [("writeback",)]
    [message] = site.alerts.messages
    assert "A failed write-back" in message


@THROUGH_BOTH
def test_damage_is_reported_as_damage(site, source, through):
    source.fill(ago(1), 1, 2)
    site.offload()
    site.remove(object_key(ago(1)))
    source.purge_queries(at(ago(1), 12))
    output = run_chain(site, through, expect=2)
    assert "is missing" in output and "drift" not in output + site.alerts.messages[-1]
    assert "A damaged archive" in site.alerts.messages[-1]


@THROUGH_BOTH
@pytest.mark.parametrize("step", ["gate", "transform", "publish"])
def test_rows_that_arrive_between_two_steps_get_a_second_try(site, source, through, step, monkeypatch):
    source.fill(ago(1), 1, 2)
    execute_step = runner.execute_step

    def with_a_late_row(settings, run, plan, name, **options):
        if name == step:
            source.late_row(ago(1))
        if name == step != "gate":
            execute_step(settings, run, plan, "offload")
        if name == step == "publish":
            execute_step(settings, run, plan, "gate")
        return execute_step(settings, run, plan, name, **options)

    monkeypatch.setattr(runner, "execute_step", with_a_late_row)
    run_chain(site, through)
    assert site.published() == source.ids() and len(source.ids()) == 97


@pytest.mark.parametrize("boundary", ["after store raw/", "before dbt"])
@pytest.mark.parametrize(("number", "named"), [(signal.SIGTERM, "SIGTERM"), (signal.SIGINT, "Ctrl-C")])
def test_an_interrupted_run_leaves_a_record_and_a_plain_message(site, source, boundary, number, named):
    source.fill(ago(1), 1, 2)
    child = Child(site.env, "run", hold_at=Boundary(boundary)).until_held()
    os.kill(child._process.pid, number)
    outcome = child.outcome()
    assert outcome.status == 130 and outcome.err.splitlines()[-1].startswith(f"Interrupted by {named}.")
    assert "Traceback" not in outcome.err and "dbt failed" not in outcome.err
    [(error,)] = site.lake("select distinct error from pipeline_run_log where outcome = 'failed'")
    assert named in error and len(site.alerts.messages) == (number == signal.SIGTERM)


def test_a_signal_does_not_wait_for_a_locked_table(site, source):
    waiting = "select 1 from pg_locks where not granted and relation = 'backup_run'::regclass"
    with table_locked(source, "backup_run"):
        # The child would be given up on long before this timeout.
        child = Child(site.env | {"LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS": "3600"}, "offload")
        until(lambda: source.sql(waiting), "the offload to wait")
        os.kill(child._process.pid, signal.SIGTERM)
        assert child.outcome().status == 130
    assert "SIGTERM" in recorded_errors(site)


@THROUGH_BOTH
def test_a_newer_releases_storage_is_left_untouched(site, through):
    site.offload()
    for key in site.store.tags("control/index"):
        site.overwrite(key, b'{"format_version": 99}')
    before = site.store.tags("control")
    assert "upgrade dbtower-lakehouse" in run_chain(site, through, expect=1)
    assert site.store.tags("control") == before


@THROUGH_BOTH
def test_a_mistyped_source_is_alerted_by_the_run_and_by_the_deadman(site, through):
    site.env["LAKEHOUSE_SOURCE_URL"] = "postgres:/typo"
    run_chain(site, through, expect=64)
    site.command("deadman", expect=1)
    assert ["LAKEHOUSE_SOURCE_URL" in message for message in site.alerts.messages] == [True, False]


def test_a_bad_line_in_the_env_file_costs_no_row_unless_it_names_the_storage(
    site, source, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, value in site.env.items():
        monkeypatch.setenv(name, value)
    source.fill(ago(1), 1, 2)
    for line, saved in (("LAKEHOUSE_STORAGE_URL='s3://open", []), ("LAKEHOUSE_TARGETS='open", source.ids())):
        (tmp_path / ".env").write_text(line)
        assert invoke(["run"]) == 64 and site.archived_ids() == saved


@ON_BOTH
def test_verify_and_status_write_nothing_even_on_a_copied_storage(site, source):
    source.fill(ago(1), 1, 2)
    site.offload()
    # New versions of the same bytes, as a copy has, and a lost index.
    for key in site.store.tags("raw"):
        site.overwrite(key, site.store.read(key)[0])
    site.remove("control/index/health_sample.json")
    before = site.store.tags("raw") | site.store.tags("control")
    site.command("verify", expect=2)
    assert f"1 days, {ago(1)}" in site.command("status").out.partition("health_sample")[2]
    assert site.store.tags("raw") | site.store.tags("control") == before


def test_each_task_says_what_it_did(site, source):
    source.register(3, 4, 5)
    for day in (4, 3, 2, 1):
        source.fill(ago(day), 1, 2, 3, 4, *([5] if day in (4, 1) else []))
    logs = run_dag(site).logs
    assert f"This run handles {ago(1)}, and every earlier day" in logs["plan"]
    assert "database_instance: 5 rows, 5 new or changed" in logs["offload.database_instance"]
    assert "4 of 4 days admitted (2 PASS, 2 WARN)" in logs["quality_gate"]
    assert f"WARNING {ago(3)}, {ago(2)}: completeness WARN" in logs["quality_gate"]
    assert "silent: db5" in logs["quality_gate"]
    assert "3 published models, from 1,728 archived rows" in logs["transform"]
    assert "873 rows written to 3 tables" in logs["publish"]
    assert "LAKEHOUSE_WRITEBACK_URL is not set" in logs["writeback"]
    assert "no alert is sent" in logs["writeback_alert"]
    assert all(words in logs["finish"] for words in ("2 WARN", "873 rows", "sends no alert"))
    assert "silent: db5" in site.command("run", "--from", ago(3)).out

    logs = run_dag(site, day=str(ago(3))).logs
    assert all(str(ago(3)) in logs[task] for task in ("plan", "offload.backup_run", "transform", "finish"))
    assert f"this run ends at {ago(3)}" in logs["heartbeat"] and "hold" not in logs["heartbeat"]


def test_workers_that_would_not_share_their_stores_are_refused_before_a_row_is_archived(site, source):
    source.fill(ago(1), 1, 2)
    site.env["AIRFLOW__CORE__EXECUTOR"] = "CeleryExecutor"
    assert run_dag(site).states["finish"] == "failed"
    [message] = site.alerts.messages
    assert all(f"LAKEHOUSE_{name}" in message for name in ("STORAGE_URL", "CATALOG_URL", "ONE_HOST"))
    assert site.store.tags("raw") == {}

    site.env["LAKEHOUSE_ONE_HOST"] = "true"
    run_chain(site, "dag")
    assert site.published() == source.ids()


@pytest.mark.parametrize("backend", ["servers"])
def test_on_workers_rows_are_saved_without_a_catalog_and_a_small_run_builds_once_in_the_publish(site, source):
    source.fill(ago(1), 1, 2)
    site.env["AIRFLOW__CORE__EXECUTOR"] = "CeleryExecutor"
    catalog = site.env.pop("LAKEHOUSE_CATALOG_URL")
    run_dag(site)
    assert site.archived_ids() == source.ids() and "LAKEHOUSE_CATALOG_URL" in site.alerts.messages[-1]
    site.env["LAKEHOUSE_CATALOG_URL"] = catalog
    assert "left to the publish" in run_dag(site).logs["transform"]
    assert site.published() == source.ids()


def test_a_broken_piece_stops_the_others_and_alerts_once(site, source):
    for day in (3, 2, 1):
        source.fill(ago(day), 1, 2)
    site.env["LAKEHOUSE_PIECE_ROWS"] = "300"
    (site.settings.dbt_project / "models" / "fct_samples.sql").write_text("select no_such_column")
    states = run_dag(site).states
    assert [states[f"transform_{index}"] for index in range(3)] == ["failed", "skipped", "skipped"]
    assert (states["publish"], states["finish"]) == ("upstream_failed", "failed")
    [message] = site.alerts.messages
    assert "transform" in message and "no_such_column" in message


def test_a_bad_request_is_refused_without_an_alert_or_a_record(site):
    run = run_dag(site, day=str(ago(2)), to_day=str(ago(4)))
    assert {task for task, state in run.states.items() if state == "failed"} == {"plan", "finish"}
    assert "runs backwards" in run.logs["finish"]
    assert site.alerts.messages == [] and site.store.tags("control") == {}


@THROUGH_BOTH
def test_a_day_from_before_the_first_row_is_never_published(site, source, through):
    source.fill(ago(1), 1, 2)
    day = str(ago(400))
    output = site.run(day).out if through == "cli" else run_dag(site, day=day).logs["quality_gate"]
    assert f"nothing is archived for {day}" in output
    run_chain(site, through)
    for table in ("pipeline_published_days", "pipeline_day_status"):
        assert site.lake(f"select dt from {table}") == [(ago(1),)]
