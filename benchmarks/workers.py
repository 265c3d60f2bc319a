"""A rebuild by the daily DAG on Celery: two workers on a core each, against one worker on one core."""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks import history
from benchmarks.fleet import Fleet
from benchmarks.measuring import Figure, Home, seconds_of
from elt.clock import ago
from elt.storage.overlap import overlapped
from lakehouse.appliance import environment
from lakehouse.config.settings import load_settings
from lakehouse.local import stack
from lakehouse.local.postgres import Postgres
from publish.lake import connect

_DAILY = "dags/snapshot_offload"
_BUSY = """
import duckdb, os, sys
os.sched_setaffinity(0, [int(sys.argv[1])])
duckdb.connect(config={"threads": 1}).execute(
    "select sum(step) from (select n - lag(n) over (order by hash(n)) as step from range(10_000_000) as t(n))"
)
"""


@dataclass(frozen=True)
class _Rebuild:
    # From the start of the first piece: to the end of the last, and to the end of the publish.
    pieces_seconds: float
    seconds: float
    rows: int


def figures(
    folder: Path, server: Postgres, fleet: Fleet, length: int, piece_rows: int | None = None
) -> Iterator[Figure]:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) < 2:
        raise SystemExit("The workers' benchmark needs Linux and two cores.")
    home = history.with_history(folder, server, fleet, length, in_source=0)
    home.lakehouse("gate", "--from", ago(length))
    settings = {**home.env, **({"LAKEHOUSE_PIECE_ROWS": str(piece_rows)} if piece_rows else {})}
    # The servers get the cores that no worker has. If there are none, they share the workers'.
    one, two = (_rebuild(home, settings, cores[:count], cores[2:] or cores[:count]) for count in (1, 2))
    if one.rows != two.rows:
        raise SystemExit(f"One worker published {one.rows} hourly rows, and two published {two.rows}.")
    yield Figure("Rebuild, two workers on a core each", two.seconds, "one worker", one.seconds, limit=0.588)
    yield Figure("Its pieces alone", two.pieces_seconds, "one worker", one.pieces_seconds)
    yield Figure(
        "Two DuckDB sorts at once, on a core each",
        seconds_of(lambda: _sort_on(cores[:2])),
        "one after the other",
        2 * seconds_of(lambda: _sort_on(cores[:1])),
    )


def _rebuild(home: Home, settings: Mapping[str, str], cores: list[int], others: list[int]) -> _Rebuild:
    """A stack of its own gets the archive, and has no built facts, no lake and empty homes."""
    paused = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "True", "LAKEHOUSE_START_DELAY_MINUTES": "0"}
    with _on_cores(others), stack.running({**settings, **paused}, workers=len(cores)) as running:
        for number, core in enumerate(cores, 1):
            _pin(running.airflow.family(f"worker-{number}"), core)
        env = environment.complete(running.given, running.layout)
        ours, theirs = home.settings.store, load_settings(env).store
        keys = [*ours.tags("raw"), *ours.tags("control")]
        overlapped(
            lambda key: theirs.write(key, Path(str(home.settings.storage), key).read_bytes(), None), keys
        )
        tasks = _daily_run(running)
        pieces = [task for task in tasks if task["task_id"] == "transform"]
        (publish,) = (task for task in tasks if task["task_id"] == "publish")
        if len(pieces) < 2:
            raise SystemExit("The rebuild was not cut into pieces.")
        start = min(datetime.fromisoformat(task["start_date"]) for task in pieces)
        ends = (
            max(datetime.fromisoformat(task["end_date"]) for task in each) for each in (pieces, [publish])
        )
        with connect(load_settings(env).lake) as con:
            ((rows,),) = con.execute("select count(*) from fct_query_hourly").fetchall()
        pieces_seconds, seconds = ((end - start).total_seconds() for end in ends)
        return _Rebuild(pieces_seconds, seconds, rows)


def _daily_run(running: stack.Stack) -> list[dict[str, Any]]:
    """Its tasks, once it has published."""
    api = running.airflow.api
    api.patch(_DAILY, {"is_paused": False})
    while True:
        time.sleep(10)
        running.airflow.check()
        tasks: list[dict[str, Any]] = api.get(f"{_DAILY}/dagRuns/~/taskInstances?limit=100")["task_instances"]
        if unwell := [task["task_id"] for task in tasks if task["state"] in ("failed", "up_for_retry")]:
            logs = running.folder.glob(f"worker-*/airflow-home/logs/*/*/task_id={unwell[0]}/**/*.log")
            raise SystemExit(f"{unwell[0]} failed:\n{''.join(log.read_text('utf-8') for log in logs)}")
        if any(task["task_id"] == "finish" and task["state"] == "success" for task in tasks):
            return tasks


@contextmanager
def _on_cores(cores: Collection[int]) -> Iterator[None]:
    """The processes that start meanwhile keep to these."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _pin(processes: Collection[int], core: int) -> None:
    for thread in (thread for pid in processes for thread in Path(f"/proc/{pid}/task").glob("*")):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), [core])


def _sort_on(cores: Collection[int]) -> None:
    """What the machine gives two processes that share nothing. Its cores may be two threads of one."""
    for process in [
        subprocess.Popen([sys.executable, "-c", _BUSY, str(core)], stdout=subprocess.DEVNULL)
        for core in cores
    ]:
        if process.wait():
            raise SystemExit("DuckDB's sort failed.")
