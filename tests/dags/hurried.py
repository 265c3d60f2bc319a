"""DAGs that the tests put beside the real ones: the same wiring and step, with shorter limits."""

from datetime import timedelta

from airflow.sdk import DAG, task

from dags.wiring import RETRIES, alert, leaving_cause
from lakehouse.pipeline.isolation import run_step


@task
def maintain():
    with leaving_cause():
        run_step("maintenance")


with DAG("slow", default_args=RETRIES | {"retries": 1, "execution_timeout": timedelta(seconds=2)}):
    maintain() >> alert("maintenance")

with DAG("killed", default_args=RETRIES | {"retries": 0}):
    maintain() >> alert("maintenance")
