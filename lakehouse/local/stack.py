"""`make stack`: the appliance without Docker or Metabase, on loopback, with the demo. Nothing is kept."""

import importlib.util
import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from elt.errors import LakehouseError, UsageError
from lakehouse.appliance.environment import AIRFLOW_USER, DEMO_PASSWORD, is_demo
from lakehouse.appliance.layout import ABSENT, Layout
from lakehouse.appliance.workers import broker_program
from lakehouse.failures import classify
from lakehouse.local.airflow import LOG_PORT, AirflowServers
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from lakehouse.local.process import HOST, MissingProgramError, free_port, last_words
from lakehouse.terminal import say, tell

DAGS = Path(__file__).resolve().parents[2] / "dags"
# The stack's settings, in its folder, for other programs that work on it.
SETTINGS_FILE = "settings.json"
_USUAL_PORT = 8080
_MOST_WORKERS = 16
# The only variables taken from the caller, whose other settings may name real servers.
_INHERITED = ("PATH", "HOME", "TMPDIR")
# `make stack` takes this setting too: by default, the demo is too small for workers to share.
_PIECE_ROWS = "LAKEHOUSE_PIECE_ROWS"


@dataclass(frozen=True)
class Stack:
    folder: Path
    layout: Layout
    # As Compose would pass it to a container.
    given: Mapping[str, str] = field(repr=False)
    postgres: Postgres
    airflow: AirflowServers


@contextmanager
def running(settings: Mapping[str, str], port: int | None = None, workers: int = 0) -> Iterator[Stack]:
    """`settings` are as in `.env`. Without LAKEHOUSE_SOURCE_URL, the source is the demo.

    With `workers`, the tasks run on that many Celery workers.
    """
    if not DAGS.is_dir() or importlib.util.find_spec("airflow") is None:
        raise MissingProgramError("The stack needs Airflow and dags/. Run `make stack` in a checkout.")
    if workers:
        broker_program()
    with ExitStack() as started:
        folder = Path(started.enter_context(TemporaryDirectory(prefix="lakehouse-stack-")))
        postgres, minio = started.enter_context(Postgres()), started.enter_context(Minio())
        layout = Layout(
            postgres=f"{HOST}:{postgres.port}",
            demo_source=started.enter_context(_demo_source()) if is_demo(settings) else ABSENT,
            minio=minio.endpoint,
            airflow=f"http://{HOST}:{port or free_port()}",
            metabase=ABSENT,
            state=str(folder),
            dags=str(DAGS),
            broker=f"{HOST}:{free_port()}" if workers else ABSENT,
        )
        given = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PYTHONUTF8": "1",
            "LAKEHOUSE_POSTGRES_PASSWORD": postgres.password,
            "LAKEHOUSE_MINIO_PASSWORD": minio.secret_key,
            "LAKEHOUSE_AIRFLOW_PASSWORD": secrets.token_hex(8),
            "LAKEHOUSE_METABASE_DB_PASSWORD": secrets.token_hex(),
            "LAKEHOUSE_METABASE_ADMIN_EMAIL": "admin@example.com",
            "LAKEHOUSE_METABASE_ADMIN_PASSWORD": f"{secrets.token_hex()}-1",
            **layout.to_environment(),
            **({LOG_PORT: str(free_port())} if workers else {}),
            **settings,
        }
        # Only this user can enter the folder.
        (folder / SETTINGS_FILE).write_text(json.dumps(given), "ascii")
        for command in ["demo"] * is_demo(given) + ["workers"] * bool(workers) + ["check", "init"]:
            _appliance(command, given, folder)
        airflow = started.enter_context(AirflowServers(layout.airflow, given, folder, workers))
        airflow.api.log_in(given["LAKEHOUSE_AIRFLOW_PASSWORD"])
        yield Stack(folder, layout, given, postgres, airflow)


@contextmanager
def _demo_source() -> Iterator[str]:
    """The demo's source has a server of its own, since its password is public."""
    server = Postgres()
    server.password = DEMO_PASSWORD
    with server:
        server.create_database("dbtower")
        yield f"{HOST}:{server.port}"


def _appliance(command: str, given: Mapping[str, str], folder: Path) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "lakehouse.appliance", command],
        env=given,
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise LakehouseError(f"The stack did not start: {last_words(done.stderr)}")


def _write_launcher(stack: Stack, program: str) -> Path:
    """Write a script that runs the program on the stack, as `docker compose exec scheduler` would."""
    path = stack.folder / "bin" / program
    path.parent.mkdir(exist_ok=True)
    settings = shlex.join(f"{name}={value}" for name, value in stack.given.items())
    command = shlex.join([sys.executable, "-m", "lakehouse.appliance", program])
    path.write_text(
        f"#!/bin/sh\ncd {shlex.quote(str(stack.folder))} || exit 1\n"
        "unset $(env | sed -nE 's/^((LAKEHOUSE_|AIRFLOW|AWS_|PG)[A-Z0-9_]*)=.*/\\1/p')\n"
        f'export {settings}\nexec {command} "$@"\n',
        "utf-8",
    )
    path.chmod(0o700)
    return path


def _usual_port_if_free() -> int | None:
    with suppress(OSError), socket.create_server((HOST, _USUAL_PORT)):
        return _USUAL_PORT
    return None


def _worker_count(args: Sequence[str]) -> int:
    text = " ".join(args) or "0"
    if not text.isdecimal() or int(text) > _MOST_WORKERS:
        raise UsageError(f"WORKERS={text} is not a whole number from 0 to {_MOST_WORKERS}.")
    return int(text)


def main(args: Sequence[str] = ()) -> int:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        workers = _worker_count(args)
        tell("Starting PostgreSQL, MinIO and Airflow, and loading the demo. This takes a minute or two.")
        settings = {name: value for name, value in os.environ.items() if name == _PIECE_ROWS}
        with running(settings, _usual_port_if_free(), workers) as stack:
            say(f"Airflow    {stack.layout.airflow}")
            say(f"Log in     {AIRFLOW_USER} / {stack.given['LAKEHOUSE_AIRFLOW_PASSWORD']}")
            say(f"Commands   {_write_launcher(stack, 'lakehouse')} status")
            say(f"           {_write_launcher(stack, 'airflow')} dags list")
            say(f"Logs       {stack.folder}")
            say("snapshot_offload is starting its first run. Ctrl-C stops everything and deletes the data.")
            while True:
                stack.airflow.check()
                time.sleep(2)
    except KeyboardInterrupt:
        return 0
    except Exception as error:
        tell(f"error: {classify(error)}")
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
