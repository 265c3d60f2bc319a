"""A small DBTower, the stack that archives it, and Airflow's REST API as its web pages use it."""

import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import quote

import psycopg2

from elt import clock, days
from lakehouse.appliance import environment
from lakehouse.config.settings import load_settings
from lakehouse.demo.schema import transaction
from lakehouse.local.postgres import Postgres
from lakehouse.local.stack import Stack
from tests.support.small_lake import read_lake
from tests.support.source import ago
from tests.support.webhook import Webhook

DAILY = "snapshot_offload"
_PATIENCE_SECONDS = 400


def keep_to_one_day():
    """Waits until midnight has passed, if it is near: yesterday must stay the same day throughout."""
    if (left := days.end_of(clock.now().date()) - clock.now()) < timedelta(minutes=10):
        time.sleep(left.total_seconds() + 1)


def until(found, what):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return value


@dataclass(frozen=True)
class Source:
    server: Postgres

    def execute(self, sql, params=None):
        with transaction(self.server.url("dbtower")) as cursor:
            cursor.execute(sql, params)
            return cursor.fetchall() if cursor.description else None

    def register(self):
        self.execute(
            "insert into database_instance"
            " values (1, 'orders', 'POSTGRESQL', 'orders.invalid', 5432, 'orders', 'user', 'password', %s)",
            (ago(30),),
        )

    def collect(self, day, hours=24):
        """A healthy instance that runs one query, sampled each minute."""
        span = days.start_of(day), days.start_of(day) + timedelta(hours=hours, minutes=-1)
        minutes = "from generate_series(%s, %s, interval '1 minute') as at"
        self.execute(
            f"insert into health_sample select nextval('health_sample_id_seq'), 1, at, true, 1 {minutes}",
            span,
        )
        self.execute(
            "insert into query_snapshot select nextval('query_snapshot_id_seq'), 1, at, 'steady', 'select 1',"
            f" extract(epoch from at) / 60, extract(epoch from at), 0 {minutes}",
            span,
        )

    @contextmanager
    def counting_connections(self, role):
        """Yields a list that gets, many times a second, the number of the role's open connections."""
        counts, done = [], threading.Event()

        def count(cursor):
            before = set()
            while not done.wait(0.05):
                cursor.execute("select pid from pg_stat_activity where usename = %s", (role,))
                now = set(cursor.fetchall())
                # A closed connection is still listed for a moment, so only those seen twice count.
                counts.append(len(now & before))
                before = now

        with closing(psycopg2.connect(self.server.url())) as connection:
            connection.autocommit = True
            counter = threading.Thread(target=count, args=[connection.cursor()])
            counter.start()
            try:
                yield counts
            finally:
                done.set()
                counter.join()

    def add_late_rows(self, day, calls):
        """Another query, seen in two samples with that many calls between them."""
        for minute, total in enumerate((0, calls)):
            self.execute(
                "insert into query_snapshot values (default, 1, %s, %s, 'select 2', %s, %s, 0)",
                (days.start_of(day) + timedelta(hours=12, minutes=minute), f"late-{day}", total, total),
            )


@dataclass(frozen=True)
class Rig:
    stack: Stack
    source: Source
    hook: Webhook

    @property
    def api(self):
        return self.stack.airflow.api

    @property
    def settings(self):
        return load_settings(environment.complete(self.stack.given, self.stack.layout))

    def lake(self, query):
        return read_lake(self.settings, query)

    def appliance(self, *args, **settings):
        """As `docker compose exec` would start it."""
        command = [sys.executable, "-m", "lakehouse.appliance", *args]
        env = {**self.stack.given, **settings}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=env, cwd=self.stack.folder, **output)

    def unpause(self, dag):
        self.api.patch(f"dags/{dag}", {"is_paused": False})

    def trigger(self, dag, interval=(), **conf):
        """`interval` is the first day of a data interval, and the day after its last."""
        moments = [f"{day}T00:00:00Z" for day in interval]
        dates = dict(
            zip(
                ("logical_date", "data_interval_start", "data_interval_end"),
                moments[:1] + moments,
                strict=False,
            )
        )
        return self.api.post(f"dags/{dag}/dagRuns", {"logical_date": None, **dates, "conf": conf})

    def path(self, run):
        return f"dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'], safe='')}"

    def instances(self, run, task):
        """Those of a mapped task."""
        return self.api.get(f"{self.path(run)}/taskInstances?task_id={task}")["task_instances"]

    def log(self, run, task):
        """The lines of the task's last try as Airflow's pages get them, each after its level."""
        last = "{try_number}?map_index={map_index}".format(**self.tasks(run)[task])
        path = f"{self.path(run)}/taskInstances/{task}/logs/{last}"
        return "\n".join(f"{line.get('level')} {line['event']}" for line in self.api.get(path)["content"])

    def clear(self, run, *tasks):
        """Run these tasks and those after them again."""
        which = {"dag_run_id": run["dag_run_id"], "task_ids": tasks, "include_downstream": True}
        self.api.post(
            f"dags/{run['dag_id']}/clearTaskInstances", {**which, "only_failed": False, "dry_run": False}
        )

    def runs(self, dag, kind):
        return self.api.get(f"dags/{dag}/dagRuns?run_type={kind}&order_by=logical_date")["dag_runs"]

    def state(self, run):
        return self.api.get(self.path(run))["state"]

    def ended(self, run):
        return until(lambda: {"success", "failed"} & {self.state(run)}, run["dag_run_id"]).pop()

    def tasks(self, run):
        return {
            task["task_id"]: task
            for task in self.api.get(f"{self.path(run)}/taskInstances")["task_instances"]
        }

    def states(self, run):
        return {name: task["state"] for name, task in self.tasks(run).items()}

    def days_logged(self, run):
        rows = self.lake("select run_id, dt, outcome from pipeline_run_log order by finished_at")
        return {day: outcome for run_id, day, outcome in rows if run_id == run["dag_run_id"]}

    def skip_retry_delay(self, run, task, attempt):
        """Wait for that try to fail, backdate it so that the next is due, and return the delay it had."""

        def move():
            with transaction(self.stack.postgres.url("airflow")) as cursor:
                cursor.execute(
                    "update task_instance set end_date = end_date - interval '1 hour' where dag_id = %s"
                    " and run_id = %s and task_id = %s and try_number = %s and state = 'up_for_retry'"
                    " returning coalesce(retry_delay_override, 0)",
                    (run["dag_id"], run["dag_run_id"], task, attempt),
                )
                moved = cursor.fetchall()
            assert moved or self.state(run) in ("queued", "running"), f"{task} was not retried"
            return moved

        return timedelta(seconds=until(move, f"try {attempt} of {task}")[0][0])
