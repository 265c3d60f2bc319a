"""Fails, and alerts once, while the last daily success is too old.

It cannot notice that Airflow has stopped: the `deadman` service does. See "The deadman alarm" in RUNBOOK.md.
"""

from datetime import timedelta

from airflow.sdk import DAG, CronTriggerTimetable, task

from lakehouse.pipeline.isolation import run_step


# It is not retried, since it runs again in an hour. Its weight puts it ahead of a backfill.
@task(execution_timeout=timedelta(minutes=10), retries=0, priority_weight=1000)
def check() -> None:
    """Reads the heartbeat, and fails if the last daily success is too old."""
    run_step("deadman")


with DAG(
    "deadman",
    description="Raises the alarm when the daily run has stopped succeeding.",
    tags=["dbtower-lakehouse", "alerting"],
    doc_md=__doc__,
    schedule=CronTriggerTimetable("15 * * * *", timezone="UTC"),
    catchup=False,
    max_active_runs=1,
) as dag:
    check()
