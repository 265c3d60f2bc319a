"""`python -m lakehouse.appliance COMMAND`: the entry point of every container built from our image."""

import os
import sys
from collections.abc import Sequence

from elt.errors import LakehouseError, UsageError
from lakehouse import redaction
from lakehouse.appliance import environment, guard, workers
from lakehouse.appliance.airflow_api import Airflow
from lakehouse.appliance.keys import read_keys
from lakehouse.appliance.layout import Layout
from lakehouse.config.settings import load_settings_leniently
from lakehouse.failures import classify
from lakehouse.terminal import start_logging, tell

_USAGE = (
    "Give one of: demo, workers, check, init, deadman, broker HOST, worker, provision, smoke, healthy PART, "
    "follow COMMAND, airflow ..., lakehouse ..."
)


def dispatch(args: Sequence[str], given: environment.Env) -> None:
    layout = Layout.from_environment(given)
    match args:
        case ["airflow" | "lakehouse", *_]:
            os.execve(sys.executable, [sys.executable, "-m", *args], environment.complete(given, layout))
        case ["demo"]:
            guard.leave_demo_ticket(layout)
        case ["workers"]:
            guard.leave_ticket(layout, "workers")
        case ["follow", *command] if command:
            workers.follow_switch(command, given, layout)
        case ["broker", host]:
            workers.run_broker(layout, read_keys(layout.path(environment.KEYS)), host)
        case ["worker", *options]:
            if not workers.are_on(layout):
                raise UsageError("The last start was without `--profile workers`, so a worker has no work.")
            dispatch([*workers.worker_command(), *options], given)
        case ["check"]:
            guard.check(given, layout)
        case ["init"]:
            from lakehouse.appliance import setup

            setup.prepare_stores(given, layout)
            setup.prepare_airflow(given, layout)
        case ["deadman"]:
            from lakehouse.appliance import storage

            storage.wait_for_storage(load_settings_leniently(environment.complete(given, layout)))
            dispatch(["lakehouse", "deadman", "--watch", "300"], given)
        case ["provision"]:
            from lakehouse.appliance import dashboards

            dashboards.provision(given, layout)
        case ["smoke"]:
            from lakehouse.appliance import smoke

            smoke.check_dag_run(given, layout)
            smoke.check_cards(given, layout)
        case ["healthy", "metadatabase" | "scheduler" | "dag_processor" as part]:
            if not Airflow(layout.airflow).is_healthy(part):
                raise LakehouseError(f"Airflow does not report its {part} as healthy.")
        case ["healthy", "broker"]:
            workers.check_broker(layout, read_keys(layout.path(environment.KEYS)))
        case ["healthy", "worker"]:
            workers.check_worker(layout, read_keys(layout.path(environment.KEYS)), workers.address())
        case ["healthy", "heartbeat"]:
            from lakehouse.alerting import deadman

            pulse = deadman.judge(load_settings_leniently(environment.complete(given, layout)))
            if pulse.alarm:
                raise LakehouseError(pulse.message)
        case _:
            raise UsageError(_USAGE)


def main() -> int:
    start_logging(debug=False)
    # Compose passes an unset setting as an empty one.
    given = environment.without_stray_keys({name: text for name, text in os.environ.items() if text.strip()})
    # boto3 reads the environment by itself, and fails on an empty AWS_PROFILE or AWS_CA_BUNDLE.
    for name in os.environ.keys() - given.keys():
        del os.environ[name]
    redaction.learn_environment(given)
    try:
        dispatch(sys.argv[1:], given)
    except Exception as error:
        failure = classify(error)
        tell(f"error: {failure}")
        return failure.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())
