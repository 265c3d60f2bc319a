"""The DAGs under a real scheduler, on PostgreSQL and MinIO. The webhook and Metabase are stand-ins.

One stack serves them all. Each test leaves it fit for the next, but for the last, which kills the scheduler.
"""

import json
import os
import secrets
import shutil
import signal
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

from elt import clock, days
from elt.errors import LakehouseError
from elt.specs import SPECS
from elt.transform.dbt_runner import PACKAGED_PROJECT
from lakehouse.alerting.heartbeat import read_heartbeat
from lakehouse.appliance import smoke
from lakehouse.appliance.layout import Layout
from lakehouse.demo.schema import create_schema
from lakehouse.local import stack
from lakehouse.local.postgres import Postgres
from publish.lock import locked
from tests.dags.rig import DAILY, Rig, Source, keep_to_one_day, until
from tests.support import runbook, services
from tests.support.metabase import FakeMetabase
from tests.support.site import tiny_project
from tests.support.source import ago
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("airflow")]

OFFLOADS = {f"offload.{spec.name}" for spec in SPECS}
PASSWORD = secrets.token_hex(12)
# The tiny project, with one row to write back.
BASELINE = {
    "instance_id": 1,
    "query_id": 7,
    "dow": 0,
    "hour": 0,
    "mean_delta_calls": 60,
    "stddev_delta_calls": 0,
    "observations": 8,
}
BASELINE_SQL = "{{ config(materialized='table') }} select " + ", ".join(
    f"{value} as {name}" for name, value in BASELINE.items()
)
BASELINE_CONTRACT = {
    "name": "mart_baseline_longterm",
    "columns": [{"name": name, "data_type": "integer"} for name in BASELINE],
}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    keep_to_one_day()
    folder = tmp_path_factory.mktemp("airflow")
    dags = shutil.copytree(stack.DAGS, folder / "dags")
    shutil.copy(Path(__file__).with_name("hurried.py"), dags)
    project = tiny_project(folder / "dbt_project")
    (project / "models" / "mart_baseline_longterm.sql").write_text(BASELINE_SQL)
    (project / "models" / "baseline.yml").write_text(json.dumps({"models": [BASELINE_CONTRACT]}))
    with services.required(), ExitStack() as started:
        source, hook = Source(started.enter_context(Postgres())), started.enter_context(Webhook())
        create_schema(source.server.create_database("dbtower"))
        source.execute(runbook.blocks("Grants", "sql")[0])
        source.register()
        for count in range(1, 7):
            source.collect(ago(count))
        settings = {
            "LAKEHOUSE_WEBHOOK_URL": hook.url,
            "LAKEHOUSE_START_DELAY_MINUTES": "0",
            "LAKEHOUSE_SOURCE_RETENTION_DAYS": "30",
            "LAKEHOUSE_DBT_PROJECT": str(project),
            "APPLIANCE_DAGS": str(dags),
            # Or the deadman's DAG would speak whenever the clock came round to it.
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "True",
        }
        for name, role in {"SOURCE": "lakehouse_reader", "WRITEBACK": "lakehouse_writer"}.items():
            source.execute(f"alter role {role} password %s", (PASSWORD,))
            settings[f"LAKEHOUSE_{name}_URL"] = (
                f"postgresql://{role}:{PASSWORD}@127.0.0.1:{source.server.port}/dbtower"
            )
        yield Rig(started.enter_context(stack.running(settings)), source, hook)


@pytest.fixture(scope="module")
def scheduled(rig):
    rig.unpause(DAILY)
    (run,) = until(lambda: rig.runs(DAILY, "scheduled"), "the scheduled run")
    # A task that waits for a retry would only run the test out of time.
    until(
        lambda: rig.state(run) in ("success", "failed") or "up_for_retry" in rig.states(run).values(),
        "its end",
    )
    unwell = [name for name, state in rig.states(run).items() if state in ("failed", "up_for_retry")]
    assert rig.state(run) == "success", [rig.log(run, name) for name in unwell]
    assert rig.hook.messages == []
    return run


@pytest.fixture
def messages(rig):
    """What the webhook has received since the test began."""
    before = len(rig.hook.messages)
    return lambda: rig.hook.messages[before:]


def test_the_daily_dag_has_a_task_for_each_table_and_write_back_beside_the_heartbeat(rig):
    tasks = rig.api.get(f"dags/{DAILY}/tasks")["tasks"]
    after = {task["task_id"]: set(task["downstream_task_ids"]) - {"finish"} for task in tasks}
    assert after == {
        "plan": OFFLOADS,
        **{name: {"quality_gate", "backup"} for name in OFFLOADS},
        "quality_gate": {"plan_pieces", "transform"},
        "plan_pieces": {"transform"},
        "transform": {"publish"},
        "publish": {"heartbeat", "writeback"},
        "writeback": {"writeback_alert"},
        "heartbeat": {"backup"},
        **{name: set() for name in ("backup", "writeback_alert", "finish")},
    }


@pytest.mark.parametrize(("dag", "retries"), [(DAILY, 3), ("lake_maintenance", 3), ("deadman", 0)])
def test_every_task_has_a_timeout_its_retries_and_its_docs(rig, dag, retries):
    tasks = rig.api.get(f"dags/{dag}/tasks")["tasks"]
    assert {(task["retries"], task["execution_timeout"] is not None) for task in tasks} == {(retries, True)}
    assert [task["task_id"] for task in tasks if not task["doc_md"]] == []
    details = rig.api.get(f"dags/{dag}")
    assert details["description"] and "dbtower-lakehouse" in {tag["name"] for tag in details["tags"]}


def test_a_scheduled_run_is_for_yesterday_and_catches_up_on_the_days_before(rig, scheduled):
    assert scheduled["data_interval_start"] == f"{ago(1)}T00:00:00Z"
    assert {name: state for name, state in rig.states(scheduled).items() if state != "success"} == {
        "backup": "skipped"
    }
    assert rig.days_logged(scheduled) == {ago(count): "published" for count in range(1, 7)}
    assert rig.lake("select count(*) from fct_samples group by dt") == [(1440,)] * 6
    assert "database_instance: 1 row, 1 new" in rig.log(scheduled, "offload.database_instance")
    assert "1 row now in baseline_longterm" in rig.log(scheduled, "writeback")
    assert "6 of 6 days admitted (6 PASS)" in rig.log(scheduled, "finish")
    beat = read_heartbeat(rig.settings.store)
    assert (beat.day, beat.run_id) == (ago(1), scheduled["dag_run_id"])
    smoke.check_dag_run(rig.stack.given, rig.stack.layout)


def test_a_backward_backfill_beside_a_run_with_no_date_each_do_their_own_days(rig, scheduled, messages):
    for count in (1, 3, 4, 5):
        rig.source.add_late_rows(ago(count), calls=count)
    span = {"from_date": f"{ago(5)}T00:00:00Z", "to_date": f"{ago(4)}T00:00:00Z"}
    with rig.source.counting_connections("lakehouse_reader") as connections:
        rig.api.post("backfills", {"dag_id": DAILY, **span, "run_backwards": True, "max_active_runs": 2})
        manual = rig.trigger(DAILY)
        backfills = rig.runs(DAILY, "backfill")
        assert [rig.ended(run) for run in (*backfills, manual)] == ["success"] * 3, messages()

    # The three runs have more offload tasks at once than that.
    assert 0 < max(connections) <= rig.settings.source_connections
    assert f"This run handles {ago(5)}." in rig.log(backfills[0], "plan")
    assert [run["logical_date"] for run in backfills] == list(span.values())
    # The third day is past the look-back and outside the backfill, so nothing should have read it.
    late = rig.lake("select dt, max(calls) from fct_samples where calls < 10 group by dt order by dt")
    assert late == [(ago(count), count) for count in (5, 4, 1)]
    beat = read_heartbeat(rig.settings.store)
    assert (beat.day, beat.run_id) == (ago(1), manual["dag_run_id"])
    assert messages() == []


def test_a_refused_day_stays_out_of_the_lake_alerts_once_and_holds_back_no_other(rig, scheduled, messages):
    whole, cut_short = ago(8), ago(7)
    rig.source.collect(whole)
    rig.source.collect(cut_short, hours=6)
    run = rig.trigger(DAILY, interval=(whole, cut_short + days.DAY))

    assert rig.ended(run) == "failed"
    tasks = rig.tasks(run)
    assert {name for name, task in tasks.items() if task["state"] == "failed"} == {"quality_gate", "finish"}
    assert {task["try_number"] for task in tasks.values()} == {1}
    assert {whole: "published", cut_short: "refused"}.items() <= rig.days_logged(run).items()
    for table in ("fct_samples", "fct_row_audit_daily", "pipeline_published_days"):
        assert rig.lake(f"select distinct dt from {table} where dt <= '{cut_short}'") == [(whole,)]
    (message,) = messages()
    assert all(words in message for words in (str(cut_short), "freshness", "A held day"))
    log = rig.log(run, "quality_gate")
    assert f"warning {cut_short}: freshness FAIL" in log and "posted to the webhook" in log


def test_a_bad_request_is_refused_at_once_and_blames_no_day(rig, scheduled, messages):
    run = rig.trigger(DAILY, day=str(ago(2)), to_day=str(ago(4)))

    assert rig.ended(run) == "failed"
    assert rig.tasks(run)["plan"]["try_number"] == 1
    assert "runs backwards" in rig.log(run, "plan")
    assert messages() == [] and rig.days_logged(run) == {}
    with pytest.raises(LakehouseError, match="failed"):
        smoke.check_dag_run(rig.stack.given, rig.stack.layout)


def test_a_broken_contract_is_not_retried_and_alerts_once(rig, scheduled, messages):
    (contract,) = rig.settings.dbt_project.rglob("models.yml")
    sound, tries = contract.read_text("utf-8"), rig.tasks(scheduled)["transform"]["try_number"]
    contract.write_text(sound.replace("target, data_type: double", "target, data_type: varchar"), "utf-8")
    try:
        rig.clear(scheduled, "transform")
        assert rig.ended(scheduled) == "failed"
    finally:
        contract.write_text(sound, "utf-8")

    tasks = rig.tasks(scheduled)
    assert (tasks["transform"]["try_number"], tasks["publish"]["state"]) == (tries + 1, "upstream_failed")
    (message,) = messages()
    assert all(words in message for words in ("transform", "mart_total", "contract"))


def test_a_failed_write_back_is_told_of_and_silences_no_heartbeat(rig, scheduled, messages):
    beat = read_heartbeat(rig.settings.store)
    rig.source.execute("revoke delete on baseline_longterm from lakehouse_writer")
    try:
        rig.clear(scheduled, "transform")
        assert rig.ended(scheduled) == "failed"
    finally:
        rig.source.execute("grant delete on baseline_longterm to lakehouse_writer")

    assert read_heartbeat(rig.settings.store).at > beat.at
    (message,) = messages()
    assert "A failed write-back" in message
    assert ("writeback",) in rig.lake("select failed_stage from pipeline_run_log")


def test_a_source_that_is_down_is_retried_after_2_4_and_8_minutes_and_alerts_once(rig, scheduled, messages):
    # The other tables were read, so the gate is tried too, and fails for the same cause.
    names = ["offload.query_snapshot", "quality_gate"]
    beat = read_heartbeat(rig.settings.store)
    rig.source.server.stop()
    try:
        rig.clear(scheduled, names[0])
        for name in names:
            for attempt, minutes in {2: 2, 3: 4, 4: 8}.items():
                assert messages() == []
                assert rig.skip_retry_delay(scheduled, name, attempt) == timedelta(minutes=minutes)
        assert rig.ended(scheduled) == "failed"
    finally:
        rig.source.server.start()

    states = rig.states(scheduled)
    assert [states[name] for name in ("transform", "publish", "heartbeat")] == ["skipped"] * 3
    assert read_heartbeat(rig.settings.store) == beat
    assert rig.days_logged(scheduled)[ago(1)] == "failed"
    (message,) = messages()
    assert all(words in message for words in ("offload", "(query_snapshot)", "A failed run"))


def test_a_task_that_hangs_is_stopped_at_its_limit_retried_and_then_told_of(rig, scheduled, messages):
    rig.unpause("slow")
    with locked(rig.settings.lake):
        run = rig.trigger("slow")
        assert rig.skip_retry_delay(run, "maintain", 1)
        assert rig.ended(run) == "failed"
    (message,) = until(messages, "the alert")
    assert "time limit" in message


def test_a_task_whose_worker_is_killed_is_told_of_too(rig, scheduled, messages):
    rig.unpause("killed")
    with locked(rig.settings.lake):
        run = rig.trigger("killed")
        os.kill(until(lambda: rig.tasks(run)["maintain"]["pid"], "the task"), signal.SIGKILL)
        assert rig.ended(run) == "failed"
    (message,) = until(messages, "the alert")
    assert "was killed" in message


@pytest.mark.parametrize("dag", ["lake_maintenance", "deadman"])
def test_the_other_dags_succeed_in_silence_on_a_sound_lake(rig, scheduled, messages, dag):
    rig.unpause(dag)
    assert rig.ended(rig.trigger(dag)) == "success"
    assert messages() == []


def test_the_provision_service_and_the_workflows_check_pass_on_the_stack(rig, scheduled):
    services.program("mc")
    real = rig.appliance("lakehouse", "publish", LAKEHOUSE_DBT_PROJECT=str(PACKAGED_PROJECT))
    assert (output := real.communicate()[0]) and real.returncode == 0, output
    with FakeMetabase() as metabase:
        settings = {"APPLIANCE_METABASE": metabase.url, "LAKEHOUSE_METABASE_ADMIN_EMAIL": "admin@example.com"}
        provision = rig.appliance("provision", **settings)
        output, _ = provision.communicate()
        assert provision.returncode == 0, output
        given = rig.stack.given | settings
        smoke.check_cards(given, Layout.from_environment(given))
        metabase.items["card"].clear()
        with pytest.raises(LakehouseError, match="no card of ours"):
            smoke.check_cards(given, Layout.from_environment(given))


def test_no_log_holds_a_password_or_the_webhooks_address(rig, scheduled):
    logs = list(rig.stack.folder.rglob("*.log"))
    assert any("task_id=quality_gate" in str(path) for path in logs)
    hidden = [
        PASSWORD,
        rig.hook.path,
        *(text for name, text in rig.stack.given.items() if "PASSWORD" in name),
    ]
    for path in logs:
        text = path.read_text("utf-8", "replace")
        assert not any(secret in text for secret in hidden), path


def test_with_the_scheduler_killed_the_deadman_raises_the_alarm(rig, scheduled, messages):
    rig.stack.airflow.kill("scheduler")
    run = rig.trigger(DAILY)
    assert rig.appliance("healthy", "heartbeat").wait() == 0

    # A limit that runs out a few seconds from now stands in for the 26 hours.
    age = clock.now() - read_heartbeat(rig.settings.store).at
    limit = {"LAKEHOUSE_DEADMAN_HOURS": f"{(age.total_seconds() + 4) / 3600:.5f}"}
    with rig.appliance("lakehouse", "deadman", "--watch", "1", **limit) as service:
        try:
            until(lambda: messages() or service.poll() is not None, "the alarm")
            assert rig.appliance("healthy", "heartbeat", **limit).wait() == 1
            assert rig.appliance("lakehouse", "deadman", **limit).wait() == 1
        finally:
            service.terminate()
    assert rig.state(run) == "queued"
    (message,) = messages()
    assert "The deadman alarm" in message
