"""Fails, and alerts once, while the last daily success is too old.

It cannot notice that Airflow has stopped: the `deadman` service does. See "The deadman alarm" in RUNBOOK.md.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from airflow.sdk import DAG, CronTriggerTimetable, Variable, task

from lakehouse.alerting.deadman import memory_file
from lakehouse.config.settings import load_settings_leniently
from lakehouse.pipeline.isolation import run_step

try:
    from .placement import has_many_homes
except ImportError:  # Airflow loads a file of its DAG folder by path, outside any package.
    from dags.placement import has_many_homes

_MEMORY = "lakehouse_deadman"


@contextmanager
def _one_memory() -> Iterator[None]:
    """Passes the note of the last alert from home to home, or each worker would send the alert again."""
    file = memory_file(load_settings_leniently())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(Variable.get(_MEMORY, "").strip(), "ascii")
    try:
        yield
    finally:
        Variable.set(_MEMORY, file.read_text("ascii") or " ", "The deadman's last alert.")


# It is not retried, since it runs again in an hour. Its weight puts it ahead of a backfill.
@task(execution_timeout=timedelta(minutes=10), retries=0, priority_weight=1000)
def check() -> None:
    """Reads the heartbeat, and fails if the last daily success is too old."""
    with _one_memory() if has_many_homes() else nullcontext():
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
