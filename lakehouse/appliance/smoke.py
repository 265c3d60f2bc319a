"""Checks a running appliance from the outside: the DAG's latest run, then every Metabase card."""

import time
from collections.abc import Callable

from elt.errors import LakehouseError
from lakehouse.appliance import environment
from lakehouse.appliance.airflow_api import Airflow
from lakehouse.appliance.dashboards import PROVISIONED
from lakehouse.appliance.environment import Env
from lakehouse.appliance.layout import Layout
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import load_settings
from lakehouse.terminal import say
from publish.metabase.check import failing_cards

_PATIENCE_MINUTES = 25


def check_dag_run(given: Env, layout: Layout) -> None:
    api = Airflow(layout.airflow)
    _wait("Airflow to start", lambda: api.is_healthy("metadatabase"))
    api.log_in(given["LAKEHOUSE_AIRFLOW_PASSWORD"])

    def latest() -> dict[str, str]:
        if broken := api.get("importErrors")["import_errors"]:
            raise LakehouseError(f"Airflow cannot read {broken[0]['filename']}: {broken[0]['stack_trace']}")
        runs = api.get("dags/~/dagRuns?order_by=-id&dag_id_pattern=snapshot_offload&limit=1")["dag_runs"]
        return runs[0] if runs else {}

    _wait("a run of snapshot_offload to end", lambda: latest().get("state") in ("success", "failed"))
    run = latest()
    if run["state"] == "failed":
        raise LakehouseError(f"The run {run['dag_run_id']} failed. See it in Airflow.")
    say(f"The run {run['dag_run_id']} succeeded.")


def check_cards(given: Env, layout: Layout) -> None:
    _wait("the provision service", layout.path(PROVISIONED).exists)
    site = load_metabase_settings(load_settings(environment.complete(given, layout))).site
    if failing := failing_cards(site):
        raise LakehouseError("These Metabase cards fail:\n" + "\n".join(failing))
    say("Every Metabase card ran.")


def _wait(what: str, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_MINUTES * 60
    while not done():
        if time.monotonic() > deadline:
            raise LakehouseError(f"Waited {_PATIENCE_MINUTES} minutes for {what}. See `docker compose logs`.")
        time.sleep(5)
