import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg2.extensions import make_dsn, parse_dsn

from elt.sql import identifier
from lakehouse import doctor as doctor_module
from lakehouse.config.settings import load_settings
from lakehouse.doctor import databases, grants
from tests.support.pgbouncer import PgBouncer
from tests.support.roles import login, run
from tests.support.small_lake import command, write_lake
from tests.support.webhook import Reply, Webhook


@pytest.fixture
def env(source_url, tmp_path):
    return {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_SOURCE_URL": login(source_url, grants.for_reader)}


@pytest.fixture
def doctor(capsys, env):
    return lambda *args, **more: command(capsys, env | more, "doctor", *args)


def lines(outcome, status):
    return [line for line in outcome.out.splitlines() if line.startswith(status)]


def apply_its_sql(postgres, outcome):
    """As a user would: pasted into psql, in the database that it names."""
    blocks = re.findall(
        r"^-- Run in \S+/(\w+), .*?:\n(.*?)(?=\n\n|\Z)", outcome.out, re.MULTILINE | re.DOTALL
    )
    assert outcome.status == 1 and blocks
    for database, sql in blocks:
        psql = [postgres.bin_dir / "psql", "-X", "-v", "ON_ERROR_STOP=1", postgres.url(database)]
        subprocess.run(psql, input=sql.encode(), check=True, stdout=subprocess.DEVNULL)


def assert_green(outcome):
    assert (outcome.status, lines(outcome, "FAIL"), lines(outcome, "warn")) == (0, [], [])
    assert "-- Run in" not in outcome.out


def test_its_sql_mends_every_missing_grant_and_index(doctor, env, postgres, minio, source_url):
    indexes = run(source_url, "select indexname from pg_indexes where indexdef ~ '[(]instance_id, .*_at'")
    run(
        source_url,
        *(f"drop index if exists {name}" for (name,) in indexes if not re.search("_y2|_pdef", name)),
    )
    run(source_url, "create index on size_snapshot (instance_id, captured_at) where instance_id = 1")
    catalog = postgres.create_database()
    run(catalog, "revoke all on schema public from public")
    more = minio.env | {
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}",
        "LAKEHOUSE_SOURCE_URL": login(source_url, prefix='A "reader"; '),
        "LAKEHOUSE_WRITEBACK_URL": login(source_url),
        "LAKEHOUSE_CATALOG_URL": login(catalog),
    }
    before = doctor(**more)
    assert {line.split()[1] for line in lines(before, "FAIL")} >= {"source", "write-back", "catalog"}
    assert before.out.count("CREATE INDEX") == 8
    apply_its_sql(postgres, before)
    write_lake(env | more, "create table t as select 1 as n")
    after = doctor(**more)
    assert_green(after)
    assert "honours conditional writes" in after.out and "lake version 1 can be read" in after.out


@pytest.mark.parametrize("revoked", ["usage on schema public", "connect on database {}"])
def test_its_sql_lets_in_a_role_that_is_locked_out(doctor, postgres, source_url, revoked):
    run(source_url, f"revoke {revoked.format(parse_dsn(source_url)['dbname'])} from public")
    more = {"LAKEHOUSE_SOURCE_URL": login(source_url), "LAKEHOUSE_WRITEBACK_URL": login(source_url)}
    apply_its_sql(postgres, doctor(**more))
    assert_green(doctor(**more))


def test_its_sql_creates_a_role_that_does_not_exist_and_shows_no_password(doctor, postgres, source_url):
    role = f"new_{parse_dsn(source_url)['dbname']}"
    more = {"LAKEHOUSE_SOURCE_URL": make_dsn(source_url, user=role, password="not-to-be-shown")}
    before = doctor(**more)
    assert "not-to-be-shown" not in before.out + before.err
    apply_its_sql(postgres, before)
    run(source_url, f"alter role {identifier(role)} password 'not-to-be-shown'")
    assert_green(doctor(**more))


def test_its_sql_hands_over_a_catalog_that_another_role_restored(doctor, postgres, env):
    catalog = postgres.create_database()
    write_lake(env | {"LAKEHOUSE_CATALOG_URL": catalog}, "create table t as select 1 as n")
    more = {"LAKEHOUSE_CATALOG_URL": login(catalog, databases.catalog_needs)}
    apply_its_sql(postgres, doctor(**more))
    assert_green(doctor(**more))


def test_roles_that_may_do_too_much_are_warned_of(doctor, source_url):
    outcome = doctor(LAKEHOUSE_SOURCE_URL=source_url, LAKEHOUSE_WRITEBACK_URL=source_url)
    writes, credentials, writer = lines(outcome, "warn")
    assert outcome.status == 0
    assert "may write" in writes and "database_instance.password" in credentials and "may use" in writer


def test_an_older_dbtower_is_a_warning_and_a_changed_one_a_failure(doctor, source_url):
    run(source_url, "drop table index_usage_snapshot", "alter table database_instance drop region")
    older = doctor()
    assert older.status == 0 and "index_usage_snapshot" in lines(older, "warn")[0]
    run(source_url, "alter table size_snapshot alter data_bytes type numeric")
    assert "size_snapshot.data_bytes is numeric" in lines(doctor(), "FAIL")[0]


def test_old_or_mismatched_versions_fail(doctor, monkeypatch):
    monkeypatch.setattr(databases, "OLDEST_POSTGRES", 99)
    monkeypatch.setattr(doctor_module, "version", lambda name: "1.0.0" if "httpfs" in name else "1.5.5")
    extension, server = lines(doctor(), "FAIL")
    assert "duckdb-extension-httpfs==1.5.5" in extension and "too old" in server


def test_a_catalog_that_is_too_old_is_named_with_its_version(doctor, postgres, monkeypatch):
    [(major,)] = run(postgres.url(), "select current_setting('server_version_num')::int / 10000")
    monkeypatch.setattr(databases, "OLDEST_POSTGRES", major + 1)
    failures = lines(doctor(LAKEHOUSE_CATALOG_URL=postgres.create_database()), "FAIL  catalog")
    assert len(failures) == 1 and re.search(rf"PostgreSQL {major} at \S+ is too old", failures[0])


@pytest.mark.parametrize(
    "pool", [{}, {"default_pool_size": 1}, {"server_round_robin": 1}, {"pool_mode": "statement"}], ids=str
)
def test_a_catalog_behind_a_transaction_pooler_fails_and_is_left_no_setting(doctor, postgres, pool):
    with PgBouncer(postgres, **pool) as pooler:
        catalog = pooler.route(postgres.create_database())
        if "server_round_robin" in pool:
            with ThreadPoolExecutor(3) as clients:
                list(clients.map(lambda _: run(catalog, "select pg_sleep(0.2)"), range(3)))
        [failure] = lines(doctor(LAKEHOUSE_CATALOG_URL=catalog), "FAIL")
        assert "catalog" in failure and "transaction pooler" in failure
        assert run(catalog, "show default_transaction_read_only") == [("off",)]


def test_a_catalog_behind_a_session_pooler_passes(doctor, postgres):
    with PgBouncer(postgres, pool_mode="session") as pooler:
        assert_green(doctor(LAKEHOUSE_CATALOG_URL=pooler.route(postgres.create_database())))


def test_an_archive_from_a_newer_release_fails(doctor, env):
    load_settings(env).store.write("control/index/query_snapshot.json", b'{"format_version": 99}', None)
    assert "format version 99" in lines(doctor(), "FAIL")[0]


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_an_s3_that_ignores_a_conditional_write_fails(doctor, minio, monkeypatch, header):
    from elt.storage import s3 as store_s3

    real = store_s3.s3_client

    def careless(*args):
        client = real(*args)
        client.meta.events.register(
            "before-sign.s3", lambda request, **_: request.headers.__delitem__(header)
        )
        return client

    monkeypatch.setattr(store_s3, "s3_client", careless)
    [failure] = lines(doctor(**minio.env, LAKEHOUSE_STORAGE_URL=f"s3://{minio.create_bucket()}/a"), "FAIL")
    assert f"ignores {header} on a write" in failure


def test_one_failure_does_not_hide_the_others(doctor, postgres, tmp_path):
    (tmp_path / "targets.toml").write_text("[defaults]\nuptime_pcts = 99")
    with Webhook() as not_metabase:
        outcome = doctor(
            LAKEHOUSE_TARGETS=str(tmp_path / "targets.toml"),
            LAKEHOUSE_SOURCE_URL=postgres.url(),
            LAKEHOUSE_WRITEBACK_URL=postgres.url(),
            LAKEHOUSE_METABASE_URL=not_metabase.url,
        )
    assert outcome.status == 1 and "targets, source, write-back, metabase" in outcome.err


def test_the_backup_is_checked_if_one_is_set(doctor, tmp_path):
    assert any("LAKEHOUSE_BACKUP_URL" in line for line in lines(doctor(), "off"))
    assert "last complete backup: none yet" in doctor(LAKEHOUSE_BACKUP_URL=str(tmp_path / "backup")).out
    inside = doctor(LAKEHOUSE_BACKUP_URL=str(tmp_path / "storage" / "backup"))
    assert inside.status == 1 and "inside the other" in lines(inside, "FAIL")[0]


def test_a_time_zone_that_does_not_exist_fails(doctor):
    assert "Asia/Seoul?" in lines(doctor(LAKEHOUSE_TIME_ZONE="Asia/Soeul"), "FAIL")[0]


def test_the_webhook_is_tried_only_when_asked(doctor):
    with Webhook(Reply(404)) as hook:
        statuses = [
            doctor(*args, LAKEHOUSE_WEBHOOK_URL=hook.url).status for args in ([], *[["--test-alert"]] * 2)
        ]
    assert (statuses, len(hook.messages)) == ([0, 1, 0], 1)


def test_it_points_out_target_sections_that_match_no_instance(doctor, source_url, tmp_path):
    run(
        source_url,
        "insert into database_instance (name, type, host, port, db_name, username, password, created_at,"
        " team_label) values ('orders-1', 'MYSQL', 'h', 1, 'd', 'u', 'p', now(), 'payments')",
    )
    sections = ("instances.orders-*", "teams.payments", "teams.payment")
    (tmp_path / "targets.toml").write_text("".join(f"[{name}]\nuptime_pct = 99\n" for name in sections))

    outcome = doctor(LAKEHOUSE_TARGETS=str(tmp_path / "targets.toml"))

    (warning,) = lines(outcome, "warn")
    assert outcome.status == 0
    assert "[teams.'payment'] matches no instance in DBTower. Did you mean 'payments'?" in warning
