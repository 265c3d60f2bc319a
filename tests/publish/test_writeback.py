import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from elt.postgres import Session
from elt.specs import SPECS
from lakehouse.config.settings import load_settings
from lakehouse.doctor import grants
from lakehouse.pipeline.writeback import write_back
from tests.support.roles import login, run
from tests.support.small_lake import command, write_lake
from tests.support.webhook import Webhook

MART = """create table mart_baseline_longterm as from (values
    (1, '-8123', 0, 23, 0.1::double + 0.2, 1.5::double, 8, 'one'),
    (1, '', 6, 0, 3600, null, 26, 'one'),
    (2, 'find:"주문",a' || chr(10) || '\\.', 3, 12, 1e18, 0, 9, 'two')
) t (instance_id, query_id, dow, hour, mean_delta_calls, stddev_delta_calls, observations, instance_name)"""
NEW = [
    (1, "", 6, 0, 3600, None, 26),
    (1, "-8123", 0, 23, 0.1 + 0.2, 1.5, 8),
    (2, 'find:"주문",a\n\\.', 3, 12, 1e18, 0, 9),
]
OLD = [(1, "-8123", 0, 23, 5, 5, 5), (9, "retired", 1, 1, 5, 5, 5)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    env = {"LAKEHOUSE_HOME": str(tmp_path_factory.mktemp("lake") / "the DBA's [창고]")}
    write_lake(env, MART)
    return env


@pytest.fixture
def env(source_url, home):
    run(source_url, f"insert into baseline_longterm values {OLD[0]}, {OLD[1]}")
    return home | {"LAKEHOUSE_WRITEBACK_URL": login(source_url, grants.for_writer)}


def baseline(url):
    return [row[:-1] for row in run(url, "select * from baseline_longterm order by 1, 2")]


def test_the_baseline_is_replaced_value_for_value(capsys, env, source_url):
    outcome = command(capsys, env, "writeback")
    assert outcome.status == 0 and outcome.out.endswith(": 3\n")
    assert baseline(source_url) == NEW
    assert run(source_url, "select count(*) from baseline_longterm where computed_at <= now()") == [(3,)]


def test_a_reader_sees_the_old_rows_at_every_step_and_then_the_new(env, source_url, monkeypatch):
    seen, execute = [], Session.execute

    def watched(session, *args):
        rows = execute(session, *args)
        seen.append(baseline(f"{source_url}?options=-c%20lock_timeout%3D5s"))
        return rows

    monkeypatch.setattr(Session, "execute", watched)
    write_back(load_settings(env))
    assert len(seen) > 5 and seen == [OLD] * (len(seen) - 1) + [NEW]


def test_two_at_once_both_succeed(env, source_url, monkeypatch):
    both_began, execute = threading.Barrier(2, timeout=60), Session.execute

    def in_step(session, sql, *args):
        if sql == "begin":
            both_began.wait()
        return execute(session, sql, *args)

    monkeypatch.setattr(Session, "execute", in_step)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(write_back, [load_settings(env)] * 2)) == [3, 3]
    assert baseline(source_url) == NEW


def test_a_failure_halfway_leaves_the_old_rows_and_alerts_once(capsys, env, source_url):
    run(source_url, "alter table baseline_longterm add constraint no_two check (instance_id <> 2)")
    with Webhook() as hook:
        outcome = command(capsys, env | {"LAKEHOUSE_WEBHOOK_URL": hook.url}, "writeback")
    assert (outcome.status, baseline(source_url)) == (1, OLD)
    [message] = hook.messages
    assert "no_two" in message and '"A failed write-back"' in message


def test_an_unpublished_lake_leaves_the_old_rows(capsys, env, source_url, tmp_path):
    outcome = command(capsys, env | {"LAKEHOUSE_HOME": str(tmp_path)}, "writeback")
    assert (outcome.status, baseline(source_url)) == (1, OLD)
    assert "Nothing has been published" in outcome.err


def test_an_empty_baseline_retires_the_stale_one(env, source_url, tmp_path):
    settings = write_lake(env | {"LAKEHOUSE_HOME": str(tmp_path)}, f"{MART} where false")
    assert (write_back(settings), baseline(source_url)) == (0, [])


def test_without_its_setting_it_is_bad_usage_and_no_alert(capsys, tmp_path):
    with Webhook() as hook:
        outcome = command(
            capsys, {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_WEBHOOK_URL": hook.url}, "writeback"
        )
    assert (outcome.status, hook.messages) == (64, []) and "LAKEHOUSE_WRITEBACK_URL" in outcome.err


def allowed(address, source_url, *templates):
    """The tables on which the role gets past the permission check of any of these statements."""
    columns = run(
        source_url,
        "select table_name, min(column_name) from information_schema.columns "
        "where table_schema = 'public' and is_identity = 'NO' group by 1",
    )
    assert len(columns) > len(SPECS)
    with Session(
        load_settings({"LAKEHOUSE_SOURCE_URL": address}).source, "test", 10, read_only=False
    ) as session:

        def passes(statement):
            try:
                session.execute(f"explain {statement}")
            except Exception as error:
                assert "permission denied" in str(error)
                return False
            return True

        return {table for table, column in columns if any(passes(t.format(table, column)) for t in templates)}


READ = "select count(*) from {0}"
WRITES = ("insert into {0} default values", "update {0} set {1} = null", "delete from {0}")


def test_the_writer_is_denied_every_other_table(env, source_url):
    assert allowed(env["LAKEHOUSE_WRITEBACK_URL"], source_url, READ, *WRITES) == {"baseline_longterm"}


def test_the_reader_cannot_write_or_see_credentials(source_url):
    reader = login(source_url, grants.for_reader)
    assert allowed(reader, source_url, READ) == {spec.name for spec in SPECS}
    assert allowed(reader, source_url, *WRITES) == set()
    for column in ("password", "username", "host", "*"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            run(reader, f"select {column} from database_instance")
