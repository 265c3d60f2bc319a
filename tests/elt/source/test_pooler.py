"""Behind PgBouncer in transaction mode, with one server connection that every client shares."""

import io

import pytest
from psycopg2.extensions import make_dsn, parse_dsn

from elt.errors import LakehouseError, StatementTimeoutError
from elt.postgres import Dsn, Session
from tests.support import roles
from tests.support.pgbouncer import PgBouncer
from tests.support.source import ago

SETTINGS = "select pg_backend_pid(), array_agg(name || '=' || setting order by name) from pg_settings"


@pytest.fixture
def pooled(postgres, source):
    with PgBouncer(postgres, default_pool_size=1) as pooler:
        # PgBouncer itself keeps each client's name apart, provided that the client gives one.
        yield make_dsn(pooler.route(source.url), fallback_application_name="dbtower")


def connect(url, **options):
    return Session(Dsn("URL", parse_dsn(url)), "source", **options)


def test_no_setting_of_an_offload_or_a_writer_reaches_another_client(site, source, pooled):
    source.fill(ago(1), 1, 2)
    before = roles.run(pooled, SETTINGS)
    site.with_env(LAKEHOUSE_SOURCE_URL=pooled).offload()
    assert site.archived_ids() == source.ids()
    assert roles.run(pooled, SETTINGS) == before
    with connect(pooled, timeout=7, read_only=False) as writer:
        writer.execute("begin")
        writer.execute("delete from health_sample")
        assert writer.execute("show statement_timeout") == [("7s",)]
        writer.execute("commit")
        assert roles.run(pooled, SETTINGS) == before
    assert source.ids("health_sample") == []


def test_our_settings_hold_whatever_another_client_left_behind(pooled):
    with connect(pooled, timeout=1) as session:
        session.execute("select 1")
        roles.run(pooled, "reset all", "set extra_float_digits = -5", "set timezone = 'Asia/Seoul'")
        sent = io.BytesIO()
        session.copy("copy (select 1 / 3::float8, to_timestamp(0)) to stdout (format csv)", sent)
        assert sent.getvalue() == b"0.3333333333333333,1970-01-01 00:00:00+00\n"
        with pytest.raises(LakehouseError, match="read-only"):
            session.execute("delete from database_instance")
        with pytest.raises(StatementTimeoutError):
            session.execute("select pg_sleep(30)")


def test_only_a_writer_may_run_a_statement_that_allows_no_transaction(source):
    with connect(source.url, timeout=60, read_only=False) as writer:
        writer.execute("create index concurrently ours on database_instance (type)")
    with connect(source.url, timeout=60) as reader, pytest.raises(LakehouseError):
        reader.execute("drop index concurrently ours")
    assert source.sql("select to_regclass('ours')::text") == [("ours",)]
