"""Compacts the lake, expires its old snapshots and removes the files that they alone needed.

It cannot touch the archive. See "Failed maintenance" in RUNBOOK.md.
"""

from datetime import timedelta

from airflow.sdk import DAG, CronTriggerTimetable, task

from lakehouse.pipeline.isolation import run_step

try:
    from .placement import require_shared_stores
    from .wiring import RETRIES, alert, leaving_cause
except ImportError:  # Airflow loads a file of its DAG folder by path, outside any package.
    from dags.placement import require_shared_stores
    from dags.wiring import RETRIES, alert, leaving_cause


@task(execution_timeout=timedelta(hours=4))
def maintain() -> None:
    """Runs `lakehouse maintain`, and checks that every table still has the same rows."""
    with leaving_cause():
        require_shared_stores()
        run_step("maintenance")


with DAG(
    "lake_maintenance",
    description="Weekly compaction and clean-up of the lake.",
    tags=["dbtower-lakehouse", "maintenance"],
    doc_md=__doc__,
    # Half a day from the daily run, with which it shares a lock.
    schedule=CronTriggerTimetable("0 12 * * 0", timezone="UTC"),
    catchup=False,
    max_active_runs=1,
    default_args=RETRIES,
) as dag:
    maintain() >> alert("maintenance")
