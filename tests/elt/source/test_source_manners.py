"""We are a guest in the source."""

import re
import threading

import pytest

from elt.errors import LakehouseError
from elt.postgres import Session
from elt.source.reader import Source
from lakehouse.pipeline.access import source_session
from tests.support.source import ago, at


@pytest.fixture
def statements(monkeypatch):
    sent = []
    execute, copy = Session.execute, Session.copy

    def spy_execute(session, sql, params=None):
        sent.append(session.bind(sql, params))
        return execute(session, sql, params)

    def spy_copy(session, sql, file):
        sent.append(re.fullmatch(r"copy \((.*)\) to stdout.*", sql, re.DOTALL)[1])
        copy(session, sql, file)

    monkeypatch.setattr(Session, "execute", spy_execute)
    monkeypatch.setattr(Session, "copy", spy_copy)
    return sent


def nodes(plan):
    yield plan
    for child in plan.get("Plans", ()):
        yield from nodes(child)


@pytest.mark.parametrize("stage", ["offload", "judge"])
def test_every_query_of_a_big_table_uses_the_instance_and_time_index(site, source, statements, stage):
    source.register(*range(3, 9))
    for day in range(5, 0, -1):
        source.fill(ago(day), *range(1, 9), every=2)
    source.sql("analyze")
    if stage == "judge":
        site.offload(ago(2))
        source.late_row(ago(2))
        statements.clear()
    getattr(site, stage)(ago(2))

    def plan(sql):
        with source_session(site.settings) as session:
            return session.execute(f"explain (format json) {sql}")[0][0][0]["Plan"]

    filled = {name for (name,) in source.sql("select relname from pg_class where reltuples > 0")}
    scans = [
        node
        for sql in list(statements)
        if re.search(r"from (query_snapshot|health_sample)\b", sql)
        for node in nodes(plan(sql))
        if node.get("Relation Name") in filled
    ]
    assert len(scans) >= 16
    for scan in scans:
        used = [node.get("Index Name", "") for node in nodes(scan)]
        assert any(re.search(r"instance_id_(captured|sampled)_at_idx", name) for name in used), scan


def test_backups_are_read_in_one_pass_whatever_the_instances_and_days(site, source, statements):
    for day in range(1, 6):
        source.backup(1, at(ago(day), 1))
        source.backup(2, at(ago(day), 2))
    site.offload()
    # One pass finds the days that changed, and one reads them.
    assert sum("from backup_run" in sql for sql in statements) == 2
    assert len(site.archived("backup_run")) == 10


def test_the_session_is_read_only_and_has_a_statement_timeout(site):
    with source_session(site.with_env(LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS="1").settings) as session:
        with pytest.raises(LakehouseError, match="read-only"):
            session.execute("delete from database_instance")
        with pytest.raises(LakehouseError, match="timed out"):
            session.execute("select pg_sleep(30)")


def test_runs_on_one_host_share_the_connection_limit(site):
    source = Source(site.settings.source, site.settings.home, connections=2)
    connected = threading.Event()

    def third():
        with source.session():
            connected.set()

    with source.session(), source.session():
        waiting = threading.Thread(target=third)
        waiting.start()
        assert not connected.wait(0.5)
    waiting.join()
    assert connected.is_set()


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_large_days_take_a_second_connection_if_the_limit_allows(site, source, monkeypatch, limit):
    source.register(*range(3, 21))
    source.queries(ago(1), *range(1, 21))
    used, copy = set(), Session.copy

    def slow_copy(session, sql, file):
        used.add(session)
        session.execute("select pg_sleep(0.05)")
        copy(session, sql, file)

    monkeypatch.setattr(Session, "copy", slow_copy)
    monkeypatch.setattr("elt.offload.sync.HEAVY_BYTES", 0)
    report = site.with_env(LAKEHOUSE_SOURCE_CONNECTIONS=str(limit)).offload()
    assert len(used) == min(limit, 2)
    assert site.archived_ids() == source.ids() and report.rows_added == {ago(1): 20 * 48}
