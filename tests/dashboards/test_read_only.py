"""Metabase is read-only three times over, and each of the three holds by itself."""

from contextlib import closing
from dataclasses import replace

import psycopg2
import pytest
from botocore.exceptions import ClientError

from elt.errors import UsageError
from elt.postgres import Session
from elt.storage.s3 import s3_client
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import load_settings
from publish.metabase import key
from publish.metabase.connection import connection_details
from publish.metabase.key import check_key
from publish.metabase.role import check_role
from tests.dashboards.reader import create_reader, metabase_env
from tests.support import services
from tests.support.jdbc import JdbcError
from tests.support.metabase_driver import Driver
from tests.support.s3_relay import S3Relay
from tests.support.small_lake import command, lake_env, read_lake, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("provision")]

WRITES = ["insert into t values (2)", "delete from t", "drop table t", "create table u (n int)"]


@pytest.fixture(scope="module")
def env(request, tmp_path_factory):
    env = lake_env(request, "servers", tmp_path_factory.mktemp("access")) | metabase_env()
    store = write_lake(env, "create table t as select 1 as n").store
    for name in ("raw/rows", "control/record"):
        store.write(name, b"not for Metabase", None)
    return env


@pytest.fixture(scope="module")
def metabase(env):
    return create_reader(env)


@pytest.mark.parametrize("read_only", [True, False], ids=["as given", "with the attach's guard off"])
def test_no_statement_changes_the_lake(env, metabase, read_only):
    details = connection_details(metabase.reader)
    # DuckDB opens one path with one set of options only.
    path = f"{details['database_file']}-{read_only}"
    driver = Driver(details | {"database_file": path, "read_only": read_only})
    try:
        for statement in WRITES:
            with pytest.raises(
                JdbcError, match="read-only mode" if read_only else r"403|read-only transaction"
            ):
                driver.execute(statement)
        assert driver.execute("from t") == [{"n": 1}]
    finally:
        driver.close()
    assert read_lake(load_settings(env), "from t") == [(1,)]


def test_sql_in_metabase_reaches_neither_the_archive_nor_local_files(metabase, tmp_path):
    (tmp_path / "private").write_text("private")
    root = f"s3://{metabase.reader.storage.bucket}/prod"
    driver = Driver(connection_details(metabase.reader))
    refusals = {
        f"from read_blob('{root}/raw/rows')": "403",
        f"copy t to '{root}/lake/other.parquet'": "403",
        f"from read_text('{tmp_path}/private')": "disabled",
        f"copy t to '{tmp_path}/copy.csv'": "disabled",
        "set disabled_filesystems = ''": "cannot be re-enabled",
    }
    try:
        for statement, cause in refusals.items():
            with pytest.raises(JdbcError, match=cause):
                driver.execute(statement)
    finally:
        driver.close()


def test_sql_in_metabase_cannot_lock_or_change_the_configuration_of_other_cards(metabase):
    details = connection_details(metabase.reader)
    for statement in ("lock_configuration = true", "memory_limit = '1MB'", "enable_external_access = false"):
        with closing(Driver(details)) as driver, pytest.raises(JdbcError, match="has been locked"):
            driver.execute(f"set {statement}")
    with closing(Driver(details)) as driver:
        assert driver.execute("select n, current_database() as name from t") == [{"n": 1, "name": "lake"}]


@pytest.mark.parametrize(
    "statement",
    ["delete from ducklake_snapshot", "update ducklake_table set table_name = 'u'", "create table u (n int)"],
)
def test_the_role_cannot_write_even_in_a_writable_transaction(metabase, statement):
    connection = psycopg2.connect(**metabase.reader.catalog.params)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        connection.cursor().execute(f"set transaction read write; {statement}")
    connection.close()


def test_the_key_reads_the_lake_and_nothing_else(metabase):
    storage = metabase.reader.storage
    listing = s3_client(metabase.admin.storage, 10).list_objects_v2(
        Bucket=storage.bucket, Prefix="prod/lake/"
    )
    [file] = [{"Bucket": storage.bucket, "Key": found["Key"]} for found in listing["Contents"]]
    client = s3_client(storage, 10)

    assert client.get_object(**file)["Body"].read(4) == b"PAR1"
    for forbidden in (
        lambda: client.put_object(**file, Body=b""),
        lambda: client.delete_object(**file),
        lambda: client.get_object(Bucket=storage.bucket, Key="prod/raw/rows"),
        lambda: client.list_objects_v2(Bucket=storage.bucket),
    ):
        with pytest.raises(ClientError, match="AccessDenied"):
            forbidden()


def test_the_role_reads_tables_that_the_catalog_gains_later(metabase):
    with Session(metabase.admin.catalog, "catalog", 10, read_only=False) as session:
        session.execute("create table ducklake_newer (n int)")

    check_role(metabase.reader.catalog, 10)


def test_creating_them_again_changes_their_secrets(env):
    env = env | metabase_env()
    old = create_reader(env).reader
    secrets = {f"LAKEHOUSE_METABASE_{name}": f"new-{name}" for name in ("CATALOG_PASSWORD", "S3_SECRET_KEY")}
    new = create_reader(env | secrets).reader

    check_role(new.catalog, 10)
    check_key(new.storage, 10)
    with pytest.raises(UsageError, match="rejected the password"):
        check_role(old.catalog, 10)
    with pytest.raises(UsageError, match="does not know the key"):
        check_key(old.storage, 10)


@pytest.mark.parametrize("power", ["insert on ducklake_snapshot", "pg_write_all_data"])
def test_a_role_that_can_write_is_not_handed_to_metabase(env, capsys, power):
    env = env | metabase_env()
    metabase = create_reader(env)
    with Session(metabase.admin.catalog, "catalog", 10, read_only=False) as session:
        session.execute(f'grant {power} to "{metabase.reader.catalog.params["user"]}"')

    for options in ([], ["--create-role"]):
        outcome = command(capsys, env, "provision", "--wait=0", *options)
        assert outcome.status == 64
        assert "can write to the lake's catalog" in outcome.err


def test_a_key_that_can_write_is_refused_and_the_probe_leaves_nothing(env):
    settings = load_settings(env)
    before = settings.store.tags("lake")

    with pytest.raises(UsageError, match="can write to the lake"):
        check_key(load_metabase_settings(settings).admin.storage, 10)
    assert settings.store.tags("lake") == before


@pytest.mark.parametrize(
    ("folders", "words"),
    [
        (["lake", "raw"], "can read the archive"),
        (["lake", "control"], "can read control/"),
        (["elsewhere"], "cannot read the lake"),
    ],
)
def test_what_a_key_may_read_is_found_even_if_missing_objects_are_403(
    env, metabase, minio, monkeypatch, folders, words
):
    storage = metabase.reader.storage
    policy = key.policy(storage)
    policy["Statement"][0]["Resource"] = [f"arn:aws:s3:::{storage.bucket}/prod/{name}/*" for name in folders]
    # The policy is named after the prefix, so this one does not replace the other tests'.
    other = replace(storage, prefix="other", access_key=f"reads-{'-'.join(folders)}")
    with monkeypatch.context() as patch:
        patch.setattr(key, "policy", lambda _: policy)
        key.create_key(services.program("mc"), metabase.admin.storage, other, 60)

    with S3Relay(minio, hides_missing=True) as amazon:
        reader = replace(storage, endpoint=amazon.endpoint)
        check_key(reader, 10, metabase.admin.storage)
        with pytest.raises(UsageError, match=words):
            check_key(replace(reader, access_key=other.access_key), 10, metabase.admin.storage)


def test_a_key_that_is_no_administrator_cannot_create_keys(env, metabase, capsys):
    storage = metabase.reader.storage
    admin = {"S3_ADMIN_ACCESS_KEY": storage.access_key, "S3_ADMIN_SECRET_KEY": storage.secret_key}
    env = env | metabase_env() | {f"LAKEHOUSE_METABASE_{name}": value for name, value in admin.items()}

    outcome = command(capsys, env, "provision", "--create-key")

    assert outcome.status == 1
    assert "Access Denied" in outcome.err
    assert storage.secret_key not in outcome.err
