"""Compacts the lake, expires its old snapshots and removes the files that they alone needed.

It cannot touch the archive. See "Failed maintenance" in RUNBOOK.md.
"""

from datetime import timedelta

from airflow.sdk import DAG, CronTriggerTimetable, task

from dags.wiring import RETRIES, alert, leaving_cause
from lakehouse.pipeline.isolation import run_step


@task(execution_timeout=timedelta(hours=4))
def maintain() -> None:
    with leaving_cause():
        run_step("maintenance")


with DAG(
    "lake_maintenance",
    doc_md=__doc__,
    # Half a day from the daily run, with which it shares a lock.
    schedule=CronTriggerTimetable("0 12 * * 0", timezone="UTC"),
    catchup=False,
    max_active_runs=1,
    default_args=RETRIES,
) as dag:
    maintain() >> alert("maintenance")
