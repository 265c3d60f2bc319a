"""Airflow on Celery workers: whether it is on, its settings, and the broker.

Compose gives a container the same settings with and without a profile. So `check` notes in the state volume
whether this start has workers, and every process reads that note.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NoReturn

from elt.errors import LakehouseError, first_line
from lakehouse.appliance.keys import Keys
from lakehouse.appliance.layout import Layout
from lakehouse.local.process import MissingProgramError, find_program
from lakehouse.pipeline.policy import STEPS

PIECE_QUEUE = "pieces"
# The name under which Airflow knows a worker, and asks it for logs. Unset, it is the host's.
ADDRESS = "APPLIANCE_WORKER_ADDRESS"
_NOTE = "with-workers"
_PIECES_AT_ONCE = 16


def are_on(layout: Layout) -> bool:
    return layout.path(_NOTE).exists()


def switch(layout: Layout, on: bool) -> None:
    if on:
        layout.path(_NOTE).touch()
    else:
        layout.path(_NOTE).unlink(missing_ok=True)


def address() -> str:
    return os.environ.get(ADDRESS) or socket.gethostname()


def broker_url(layout: Layout, keys: Keys) -> str:
    return f"redis://:{keys.broker}@{layout.broker}/0"


def airflow_options(layout: Layout, keys: Keys) -> dict[str, dict[str, object]]:
    longest_task = max(step.time_limit for step in STEPS.values())
    return {
        "core": {
            "executor": "CeleryExecutor",
            "hostname_callable": f"{__name__}.address",
            "max_active_tasks_per_dag": _PIECES_AT_ONCE,
            "parallelism": 3 * _PIECES_AT_ONCE,
        },
        "celery": {
            "broker_url": broker_url(layout, keys),
            # A home builds one piece at a time, so a second would wait here while another worker is idle.
            "worker_concurrency": 1,
            "sync_parallelism": 1,
            # A busy host is slow to answer.
            "operation_timeout": 30,
        },
        "celery_broker_transport_options": {
            # After this long the broker hands a task out again, even one that is still running.
            "visibility_timeout": 4 * longest_task // timedelta(seconds=1),
            # `default` comes before `pieces`, so that an offload does not wait for a rebuild.
            "queue_order_strategy": "sorted",
        },
        "scheduler": {
            # A task that has waited ten minutes is sent again, in case the broker has lost it. Mostly it has
            # only waited for a free worker, which must not fail it.
            "num_stuck_in_queued_retries": 100,
            "task_queued_timeout_check_interval": 10,
        },
    }


def worker_command() -> list[str]:
    queues = f"default,{PIECE_QUEUE}"
    alone = ["--without-gossip", "--without-mingle"]
    return ["airflow", "celery", "worker", "--queues", queues, "--celery-hostname", address(), *alone]


def follow_switch(args: Sequence[str], given: Mapping[str, str], layout: Layout) -> NoReturn:
    """Run a command of the appliance, and start it again when workers are switched on or off.

    Compose restarts no running service for a change of profile.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    while True:
        were_on = are_on(layout)
        with subprocess.Popen([sys.executable, "-m", "lakehouse.appliance", *args], env=given) as child:
            try:
                while are_on(layout) == were_on:
                    with suppress(subprocess.TimeoutExpired):
                        sys.exit(child.wait(1))
            except KeyboardInterrupt:
                sys.exit(0)
            finally:
                child.terminate()
                # Under LocalExecutor the scheduler waits for its tasks, which may take hours.
                with suppress(subprocess.TimeoutExpired):
                    child.wait(30)
                child.kill()


def broker_program() -> Path:
    with suppress(MissingProgramError):
        return find_program("redis-server")
    return find_program("valkey-server")


def run_broker(layout: Layout, keys: Keys, host: str) -> NoReturn:
    """It keeps nothing on disk: the scheduler sends a lost task again."""
    port = layout.broker.rpartition(":")[2]
    # On standard input, since any user of the host can read a command line.
    reading, writing = os.pipe()
    os.write(writing, f'bind {host}\nport {port}\nrequirepass {keys.broker}\nsave ""\n'.encode())
    os.close(writing)
    os.dup2(reading, 0)
    program = broker_program()
    os.execv(program, [str(program), "-"])


def check_broker(layout: Layout, keys: Keys) -> None:
    import redis

    try:
        with redis.Redis.from_url(broker_url(layout, keys), socket_timeout=10) as broker:
            broker.ping()
    except redis.RedisError as error:
        raise LakehouseError(f"The broker does not answer: {first_line(error)}") from None


def check_worker(layout: Layout, keys: Keys, name: str, seconds: float = 10) -> None:
    from celery import Celery

    check_broker(layout, keys)
    with Celery(broker=broker_url(layout, keys), set_as_current=False) as app:
        if not app.control.ping([f"celery@{name}"], timeout=seconds):
            raise LakehouseError(f"The worker {name} does not answer.")
