"""Commands in processes with homes of their own, which share only the storage, the catalog and the source."""

import time
from contextlib import closing, contextmanager

import psycopg2
import pytest
from psycopg2.extensions import make_dsn, parse_dsn

from lakehouse.local.process import HOST, free_port
from tests.support import roles
from tests.support.child import Boundary, Child
from tests.support.source import ago

DAY = ago(1)
WRITING = Boundary("before store raw/query_snapshot")
LOCK_SESSIONS = """
    select count(*) from pg_stat_activity
    where datname = current_database() and application_name like '% locks' and query like '%advisory%'
"""


@pytest.fixture
def backend():
    return "servers"


@pytest.fixture
def on_host(site, source, tmp_path):
    source.fill(DAY, 1, 2)
    children = []

    def start(name, *args, env=None, **plan):
        children.append(
            Child(site.env | {"LAKEHOUSE_HOME": str(tmp_path / name)} | (env or {}), *args, **plan)
        )
        return children[-1]

    yield start
    for child in children:
        if child.is_running():
            child.kill()


@contextmanager
def watching(source):
    """Yields a function that counts our connections to the source."""
    ours = (
        "select count(*) from pg_stat_activity where datname = current_database() and application_name = %s"
    )
    with closing(psycopg2.connect(source.url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        yield lambda: cursor.execute(ours, ["dbtower-lakehouse"]) or cursor.fetchone()[0]


def assert_waits(child, site, others=1):
    """It has begun to take locks, as the holder has, and still does not get to where it is to be held."""
    while roles.run(site.env["LAKEHOUSE_CATALOG_URL"], LOCK_SESSIONS) < [(others + 1,)]:
        assert child.is_busy()
    assert all(child.is_busy() for _ in range(75))


def assert_succeed(*children):
    for child in children:
        child.let_go()
    outcomes = [child.outcome() for child in children]
    assert [outcome.status for outcome in outcomes] == [0] * len(children), outcomes


def test_the_source_never_sees_more_connections_than_the_limit(site, source, on_host):
    env, seen = {"LAKEHOUSE_SOURCE_CONNECTIONS": "2"}, set()
    first = on_host("a", "offload", env=env, hold_at=WRITING).until_held()
    others = [on_host(name, "offload", env=env) for name in "bc"]
    with watching(source) as connections:
        while roles.run(site.env["LAKEHOUSE_CATALOG_URL"], LOCK_SESSIONS) < [(3,)]:
            assert all(child.is_busy() for child in others)
        for _ in range(100):
            seen.add(connections())
            time.sleep(0.01)
        first.let_go()
        while any(child.is_running() for child in (first, *others)):
            seen.add(connections())
            time.sleep(0.002)
    assert_succeed(first, *others)
    assert max(seen) == 2 and site.archived_ids() == source.ids()


def test_an_offload_waits_for_another_hosts_and_goes_on_when_that_is_killed(site, source, on_host):
    first = on_host("a", "offload", hold_at=WRITING).until_held()
    second = on_host("b", "offload", hold_at=WRITING)
    assert_waits(second, site)
    first.kill()
    assert_succeed(second.until_held())
    assert site.archived_ids() == source.ids()


@pytest.mark.parametrize(("command", "key"), [("gate", "control/gate/ledger"), ("backup", "backup.json")])
def test_two_hosts_take_turns(site, on_host, tmp_path, command, key):
    site.offload()
    env = {"LAKEHOUSE_BACKUP_URL": str(tmp_path / "backup")}
    first = on_host("a", command, env=env, hold_at=Boundary(f"before store {key}")).until_held()
    second = on_host("b", command, env=env, hold_at=Boundary("before store"))
    assert_waits(second, site)
    assert_succeed(first, second)


def test_an_erasure_waits_for_a_step_on_another_host_and_new_steps_wait_for_it(site, source, on_host):
    secret = "hunter2-hunter2"
    source.sql("update query_snapshot set query_text = %s where id = 1", f"select '{secret}'")
    site.offload()
    # The gate then holds no lock that an erasure needs, but the one that all steps share.
    step = on_host("a", "gate", hold_at=Boundary("before store control/gate/ledger")).until_held()
    erasure = on_host("b", "erase", secret, "--reason", "leaked", "--yes", hold_at=Boundary("before store"))
    assert_waits(erasure, site)
    later = on_host("c", "offload")
    assert_waits(later, site, others=2)
    step.kill()
    erasure.until_held()
    assert later.is_running()
    erasure.kill()
    assert_succeed(later)


@pytest.mark.parametrize("fault", ["down", "malformed"])
def test_rows_are_saved_without_the_catalog(site, source, on_host, fault):
    url = site.env["LAKEHOUSE_CATALOG_URL"]
    broken = {
        "down": make_dsn(url, host=HOST, port=free_port()),
        "malformed": "mysql://catalog",
    }
    outcome = on_host("a", "run", env={"LAKEHOUSE_CATALOG_URL": broken[fault]}).outcome()
    assert outcome.status != 0 and site.archived_ids() == source.ids()
    assert outcome.err.count("without the locks between hosts") == 1, outcome.err


def test_without_the_catalog_hosts_take_turns_at_the_roles_limit(site, source, on_host):
    reader = roles.login(
        source.url,
        lambda role, _: [f"grant pg_read_all_data to {role}", f"alter role {role} connection limit 1"],
    )
    down = make_dsn(**parse_dsn(site.env["LAKEHOUSE_CATALOG_URL"]) | {"port": free_port()})
    env = {"LAKEHOUSE_SOURCE_URL": reader, "LAKEHOUSE_CATALOG_URL": down}
    first = on_host("a", "offload", env=env, hold_at=WRITING).until_held()
    second = on_host("b", "offload", env=env)
    while "CONNECTION LIMIT" not in second.log():
        assert second.is_busy()
    assert_succeed(first, second)
    assert site.archived_ids() == source.ids()
