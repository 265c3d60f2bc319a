"""Archives each closed UTC day of DBTower's observations, checks it, and publishes the marts.

A scheduled run, or a manual one with no `day`, also catches up on missed, changed and held days.
RUNBOOK.md explains backfills and each failure.
"""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from airflow.sdk import (
    DAG,
    CronDataIntervalTimetable,
    Param,
    PokeReturnValue,
    TaskGroup,
    TriggerRule,
    get_current_context,
    task,
)
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from dags.wiring import RETRIES, alert, leaving_cause, upstream
from elt import clock, days
from elt.errors import RefusedError
from elt.specs import SNAPSHOT_RETENTION_DAYS, SPECS
from lakehouse.config.settings import load_settings
from lakehouse.pipeline import schedule
from lakehouse.pipeline.isolation import run_step
from lakehouse.pipeline.runs import Run, StageReport

HOUR = timedelta(hours=1)
PLAN = "plan"


def _stage(name: str, **options: Any) -> StageReport:
    ti = get_current_context()["ti"]
    with leaving_cause():
        report = run_step("stage", stage=name, run=ti.xcom_pull(PLAN), **options)
    ti.xcom_push("report", report)
    return StageReport.from_json(report)


def _day(moment: datetime | None) -> date | None:
    return moment.astimezone(UTC).date() if moment else None


@task.sensor(mode="reschedule", poke_interval=60, timeout=25 * 3600, execution_timeout=HOUR / 6)
def plan() -> PokeReturnValue:
    """Fixes the run's days, once its day's last rows have had time to commit."""
    context = get_current_context()
    run = context["dag_run"]
    interval = _day(run.logical_date), _day(run.data_interval_start)
    trigger = schedule.Trigger(run.run_id, run.run_type.value, *interval, run.conf or {})
    with leaving_cause():
        if clock.now() < schedule.earliest_start(trigger, schedule.start_delay(load_settings())):
            return PokeReturnValue(False)
        return PokeReturnValue(
            True, Run(run.run_id, "run", clock.now(), *schedule.days_of(trigger)).to_json()
        )


@task(execution_timeout=3 * HOUR)
def offload(table: str) -> None:
    _stage("offload", tables=[table])


@task(task_id=schedule.GATE_TASK, execution_timeout=2 * HOUR)
def quality_gate() -> None:
    """Fails when it refuses a day. The other days go on."""
    if refused := _stage("gate").refused:
        raise RefusedError(f"The gate holds {days.describe(refused)}. See 'A held day' in RUNBOOK.md.")


@task(execution_timeout=6 * HOUR, trigger_rule=TriggerRule.ALL_DONE)
def transform() -> None:
    if not any(gate.report for gate in upstream()):
        raise AirflowSkipException("The gate gave no verdict.")
    _stage("transform")


@task(execution_timeout=3 * HOUR)
def publish() -> None:
    _stage("publish")


@task(execution_timeout=HOUR / 6)
def heartbeat() -> None:
    _stage("heartbeat")


@task(execution_timeout=HOUR)
def writeback() -> None:
    with leaving_cause():
        rows = run_step("writeback")
    if rows is None:
        raise AirflowSkipException("LAKEHOUSE_WRITEBACK_URL is not set.")


@task(execution_timeout=2 * HOUR, trigger_rule=TriggerRule.ALL_DONE)
def finish() -> None:
    """Records the run and tells of its failure. Airflow takes the run's state from this task."""
    ti, outcomes = get_current_context()["ti"], upstream()
    run = ti.xcom_pull(PLAN) or Run(ti.run_id, "run", clock.now(), None, days.yesterday()).to_json()
    reports = [outcome.report for outcome in outcomes if outcome.report]
    run_step("finish", run=run, reports=reports, failure=schedule.failure_of(outcomes))
    # The transform and the publish judge a day again if it changes under them.
    red = [o.task for o in outcomes if o.failed or (o.report and StageReport.from_json(o.report).refused)]
    if red:
        raise AirflowFailException(f"See {', '.join(red)}.")


with DAG(
    "snapshot_offload",
    doc_md=__doc__,
    # On midnight, so that a backfill's dates are the days that it handles. `plan` delays the start.
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    # One run catches up on every missed day, nearest to expiry first.
    catchup=False,
    # A manual run need not wait for one that is retrying. Locks keep the two apart.
    max_active_runs=2,
    params={
        name: Param(None, type=["null", "string"], format="date", description=meaning)
        for name, meaning in schedule.PARAMETERS.items()
    },
    default_args=RETRIES,
) as dag:
    with TaskGroup("offload"):
        tables = [
            offload.override(
                task_id=spec.name, priority_weight=1 + (spec.retention_days == SNAPSHOT_RETENTION_DAYS)
            )(spec.name)
            for spec in SPECS
        ]
    planned, judged, built, published, beaten = plan(), quality_gate(), transform(), publish(), heartbeat()
    planned >> tables >> judged >> built >> published >> beaten
    published >> writeback() >> alert.override(task_id="writeback_alert")("writeback")
    [planned, *tables, judged, built, published, beaten] >> finish()
