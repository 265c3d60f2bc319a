"""A DAG that the tests put beside the real ones: two tasks build one piece, from the same moment."""

import time
from datetime import timedelta

from airflow.sdk import DAG, get_current_context, task

from dags.wiring import task_states
from lakehouse.pipeline.isolation import run_step


@task(execution_timeout=timedelta(minutes=3))
def build(copy):
    while "queued" in (states := set(task_states(["build"]).values())) or states & {"scheduled", None}:
        time.sleep(0.1)
    return run_step("build_piece", piece=get_current_context()["dag_run"].conf["piece"])


with DAG("twice"):
    build.expand(copy=[1, 2])
