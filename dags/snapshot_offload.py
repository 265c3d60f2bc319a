"""Archives each closed UTC day of DBTower's observations, checks it, and publishes the marts.

A scheduled run, or a manual one with no `day`, also catches up on missed, changed and held days.
RUNBOOK.md explains backfills and each failure.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, date, datetime, timedelta
from functools import partial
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

from elt import clock, days
from elt.errors import LakehouseError, RefusedError, UsageError
from elt.specs import SNAPSHOT_RETENTION_DAYS, SPECS
from lakehouse.config.settings import load_settings_leniently, read_environment
from lakehouse.pipeline import policy, schedule
from lakehouse.pipeline.isolation import run_step
from lakehouse.pipeline.policy import STEPS
from lakehouse.pipeline.runs import Run, StageReport

try:
    from .placement import has_many_homes, piece_options, require_shared_stores, unshared_stores
    from .wiring import RETRIES, alert, leaving_cause, task_states, upstream
except ImportError:  # Airflow loads a file of its DAG folder by path, outside any package.
    from dags.placement import has_many_homes, piece_options, require_shared_stores, unshared_stores
    from dags.wiring import RETRIES, alert, leaving_cause, task_states, upstream

log = logging.getLogger(__name__)

HOUR = timedelta(hours=1)
PLAN = "plan"
_BAD_REQUEST = "bad_request"
# The only piece, where the work is too small to be cut.
_WHOLE = {"name": "all"}

Piece = dict[str, Any]


def _utc(moment: datetime | None) -> datetime | None:
    return datetime.fromtimestamp(moment.timestamp(), UTC).replace(tzinfo=None) if moment else None


def _day(moment: datetime | None) -> date | None:
    return moment.astimezone(UTC).date() if moment else None


@task.sensor(mode="reschedule", poke_interval=60, timeout=25 * 3600, execution_timeout=HOUR / 6)
def plan() -> PokeReturnValue:
    """Decides which days the run handles. A scheduled run waits here for the day's last rows to commit."""
    context = get_current_context()
    dag_run = context["dag_run"]
    interval = _day(dag_run.logical_date), _day(dag_run.data_interval_start)
    trigger = schedule.Trigger(
        dag_run.run_id, dag_run.run_type.value, *interval, dag_run.conf or {}, _utc(dag_run.data_interval_end)
    )
    with leaving_cause():
        start = schedule.earliest_start(trigger, schedule.start_delay(load_settings_leniently()))
        if clock.now() < start:
            log.info("Waiting until %s UTC for the day's last rows to commit.", start)
            return PokeReturnValue(False)
        try:
            run = Run(dag_run.run_id, "run", clock.now(), *schedule.days_of(trigger))
        except UsageError as error:
            if trigger.kind == "scheduled":
                raise
            context["ti"].xcom_push(_BAD_REQUEST, str(error))
            raise UsageError(f"The request is refused: {error}") from None
    log.info("This run handles %s.", run.scope)
    return PokeReturnValue(True, run.to_json())


@contextmanager
def _attempt(step: str) -> Iterator[None]:
    """Skips the task if its step cannot run, and otherwise saves the cause of a failure."""
    if not policy.may_run(step, policy.options_for("run"), upstream()):
        raise AirflowSkipException(f"The {STEPS[step].needs} gave no result, so there is nothing to do.")
    with leaving_cause():
        if (switch := STEPS[step].switch) and switch not in read_environment():
            raise AirflowSkipException(f"{switch} is not set.")
        require_shared_stores(only_saves_rows=step in ("offload", "backup"))
        yield


def _run(step: str, tables: list[str] | None = None) -> None:
    """The body of a step's task."""
    ti = get_current_context()["ti"]
    with _attempt(step):
        report = run_step("stage", stage=step, run=ti.xcom_pull(PLAN), tables=tables)
    ti.xcom_push("report", report)
    if step == "gate" and (refused := StageReport.from_json(report).refused):
        raise RefusedError(f"The gate holds {days.describe(refused)}. See 'A held day' in RUNBOOK.md.")


# Not part of the gate's task, which fails if it holds a day: Airflow cannot map over a failed task's result.
@task(execution_timeout=HOUR, trigger_rule=TriggerRule.ALL_DONE)
def plan_pieces() -> list[Piece]:
    """Cuts the facts that the storage lacks into pieces, one for each instance of `transform`."""
    with _attempt("transform"):
        try:
            pieces: list[Piece] = run_step("plan_pieces")
        except LakehouseError as error:
            # The build meets the same error, and is the step to alert on it.
            log.info("The transform is not cut into pieces: %s", error)
            return [_WHOLE]
    if pieces and _is_another_run_building():
        # Two runs that both last for days would leave no room for a third to archive.
        log.warning("Another run is building pieces. Its publish will take this run's days too.")
        raise AirflowSkipException
    return pieces or [_WHOLE]


def _is_another_run_building() -> bool:
    ti = get_current_context()["ti"]
    unfinished = ["scheduled", "queued", "running", "up_for_retry"]
    count = partial(ti.get_ti_count, ti.dag_id, task_ids=[STEPS["transform"].task], states=unfinished)
    return count() > count(run_ids=[ti.run_id])


def _build(step: str, piece: Piece) -> None:
    """One instance of the mapped task. `publish` builds the marts, and any facts that are still missing."""
    ti = get_current_context()["ti"]
    if piece == _WHOLE and not has_many_homes():
        return _run(step)
    if piece != _WHOLE and "failed" in task_states([step]).values():
        raise AirflowSkipException(
            "Another piece has failed for good, and the alert should not wait for the rest."
        )
    with _attempt(step):
        if piece == _WHOLE:
            # `publish` may run in another home, which would build the marts again.
            report = StageReport(step, headline="one piece, which is left to the publish").to_json()
            log.info("%s: %s", step, report["headline"])
        else:
            report = run_step("build_piece", piece=piece)
    ti.xcom_push("report", report)


def _task(step: policy.Step) -> Any:
    needs_success = step.needs is None or not STEPS[step.needs].can_fail_in_part
    options: dict[str, Any] = {
        "task_id": step.task,
        "doc_md": step.about,
        "execution_timeout": step.time_limit,
        # Where the step before is mapped, some of its instances may have been skipped.
        "trigger_rule": TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS if needs_success else TriggerRule.ALL_DONE,
    }
    if step.name == "transform":
        return task(**options, **piece_options(), map_index_template="{{ task.op_kwargs.piece.name }}")(
            _build
        )
    return task(**options)(_run)


offload, quality_gate, transform, publish, heartbeat, writeback, backup = map(_task, STEPS.values())


@task(execution_timeout=2 * HOUR, trigger_rule=TriggerRule.ALL_DONE)
def finish() -> None:
    """Sums the run up, records it, and alerts on its failure. Airflow takes the run's state from it."""
    ti, outcomes = get_current_context()["ti"], upstream()
    run = ti.xcom_pull(PLAN)
    if run is None and (refusal := ti.xcom_pull(PLAN, key=_BAD_REQUEST)):
        raise AirflowFailException(f"The request was refused, so nothing ran and no alert is sent: {refusal}")
    run = run or Run(ti.run_id, "run", clock.now(), None, days.yesterday()).to_json()
    left = [asdict(each) for each in outcomes]
    run_step("conclude", run=run, outcomes=left, alerted=["writeback"], has_lake=not unshared_stores())
    # The transform and the publish can also hold a day, if it changes under them.
    red = {o.task for o in outcomes if o.failed or (o.report and StageReport.from_json(o.report).refused)}
    if red:
        raise AirflowFailException(f"See {', '.join(sorted(red))}.")


with DAG(
    "snapshot_offload",
    description="Archives DBTower's observations each day, and publishes the marts.",
    tags=["dbtower-lakehouse", "daily"],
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
    with TaskGroup("offload", tooltip="One task for each of DBTower's tables."):
        tables = [
            offload.override(
                task_id=spec.name, priority_weight=1 + (spec.retention_days == SNAPSHOT_RETENTION_DAYS)
            )("offload", tables=[spec.name])
            for spec in SPECS
        ]
    planned, finished = plan(), finish()
    planned >> [*tables, finished]
    tasks = {"offload": tables}
    later = (quality_gate, transform, publish, heartbeat, writeback, backup)
    for step, make in zip(list(STEPS.values())[1:], later, strict=True):
        if make is transform:
            tasks["pieces"] = [pieces := plan_pieces()]
            tasks["gate"] >> pieces
            tasks[step.name] = [make.partial(step=step.name).expand(piece=pieces)]
        else:
            tasks[step.name] = [make(step.name)]
        tasks[str(step.needs)] >> tasks[step.name][0]
    # The backup needs only the offload, but should include what the gate and the heartbeat write.
    tasks["heartbeat"] >> tasks["backup"][0]
    tasks["writeback"] >> alert.override(task_id="writeback_alert")("writeback")
    [each for group in tasks.values() for each in group] >> finished
