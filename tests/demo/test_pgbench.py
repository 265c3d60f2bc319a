"""Real transactions, counted by a real pg_stat_statements, come out of the lake exactly."""

import os
import secrets
import subprocess
from collections import Counter
from datetime import timedelta

from psycopg2.extensions import parse_dsn

from elt import days
from lakehouse.config.settings import load_settings
from lakehouse.demo.schema import transaction
from tests.support import dbtower, services
from tests.support.small_lake import command, lake_env, read_lake

RESET = "reset"
# What happens between one snapshot and the next: the transactions of each of the two roles.
ROUNDS = [(310, 45), (7, 520), (260, 133), RESET, (90, 21), (405, 1), (64, 288)]
# Each transaction runs each of these once.
STATEMENTS = (
    "INSERT INTO pgbench_history",
    "SELECT abalance FROM pgbench_accounts",
    "UPDATE pgbench_accounts",
    "UPDATE pgbench_branches",
    "UPDATE pgbench_tellers",
)
THIS_DATABASE = "(SELECT oid FROM pg_database WHERE datname = current_database())"
TOP_100 = f"""
    SELECT queryid::text, query, calls, total_exec_time, rows FROM pg_stat_statements
    WHERE dbid = {THIS_DATABASE} ORDER BY total_exec_time DESC LIMIT 100
"""


class Watched:
    """A database under pgbench's load."""

    def __init__(self, postgres):
        self.program, self.url = postgres.bin_dir / "pgbench", postgres.create_database()
        if not self.program.exists():
            services.missing(f"{self.program} is not installed")
        self.roles = [f"{name}_{secrets.token_hex(4)}" for name in ("web", "batch")]
        self._pgbench(postgres.user, "--initialize")
        self.execute("CREATE EXTENSION pg_stat_statements")
        for role in self.roles:
            self.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{postgres.password}'")
            self.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")

    def execute(self, statement):
        with transaction(self.url) as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def transact(self, counts):
        for role, count in zip(self.roles, counts, strict=True):
            self._pgbench(role, "--no-vacuum", f"--transactions={count}")

    def _pgbench(self, role, *options):
        login = parse_dsn(self.url)
        address = ["-h", login["host"], "-p", login["port"], "-U", role, login["dbname"]]
        env = os.environ | {"PGPASSWORD": login["password"]}
        subprocess.run([self.program, *options, *address], env=env, check=True, capture_output=True)


def snapshot(watched, source_url, at):
    """Only the time is made up, since only closed days are offloaded."""
    batch = watched.execute(TOP_100)
    assert Counter(query_id for query_id, *_ in batch).most_common(1)[0][1] >= 2, "a row for each role"
    with transaction(source_url) as cursor:
        cursor.executemany(
            "INSERT INTO query_snapshot (instance_id, captured_at, query_id, query_text, calls,"
            " total_time_ms, rows_examined) VALUES (1, %s, %s, %s, %s, %s, %s)",
            [(at, *row) for row in batch],
        )
        cursor.execute(
            "INSERT INTO health_sample (instance_id, sampled_at, up, ping_millis) VALUES (1, %s, true, 1)",
            (at,),
        )


def test_the_lake_holds_exactly_the_transactions_run(postgres, minio, source_url, request, tmp_path, capsys):
    watched, ran, before = Watched(postgres), Counter(), (150, 50)
    pause = timedelta(hours=6)
    at = days.end_of(days.yesterday()) - pause * (len(ROUNDS) - 1) - timedelta(minutes=1)
    dbtower.register(source_url, 1, "POSTGRESQL", at)
    # The server has been counting before DBTower first looks. Those calls belong to no day.
    watched.transact(before)
    snapshot(watched, source_url, at)
    for counts in ROUNDS:
        if counts == RESET:
            watched.execute(f"SELECT pg_stat_statements_reset(0, {THIS_DATABASE}, 0)")
            continue
        watched.transact(counts)
        at += pause
        snapshot(watched, source_url, at)
        ran[at.date()] += sum(counts)
    assert watched.execute("SELECT count(*) FROM pgbench_history") == [(sum(before) + ran.total(),)]

    env = lake_env(request, "servers", tmp_path) | {"LAKEHOUSE_SOURCE_URL": source_url}
    outcome = command(capsys, env, "run")

    assert outcome.status == 0, outcome.err
    first, second = sorted(ran)
    for statement in STATEMENTS:
        found = read_lake(
            load_settings(env),
            "select dt, delta_calls, delta_rows_examined, is_lower_bound from fct_query_daily "
            f"join dim_query using (instance_id, query_id) where query_text ^@ '{statement}' order by dt",
        )
        # DBTower cannot know that nothing ran between its last look and the reset.
        expected = [(first, ran[first], ran[first], False), (second, ran[second], ran[second], True)]
        assert found == expected, statement
