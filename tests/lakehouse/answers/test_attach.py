"""What `lakehouse attach` prints, run in a DuckDB that knows nothing of this project."""

import os
import re
from unittest import mock

import duckdb
import pytest

from publish.lake import extension_path
from tests.support.small_lake import command, lake_env, write_lake

ROWS = ("create table t as select 1 as n", "insert into t values (2)")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Its extensions are installed already, so INSTALL downloads nothing."""
    folder = str(tmp_path_factory.mktemp("extensions"))
    config = {"extension_directory": folder, "custom_extension_repository": folder}
    with duckdb.connect(config=config) as con:
        for name in ("ducklake", "httpfs", "postgres_scanner", "sqlite_scanner"):
            con.install_extension(str(extension_path(name)))

    def query(sql, secrets=()):
        with mock.patch.dict(os.environ, secrets), duckdb.connect(config=config) as con:
            con.execute(sql)
            with pytest.raises(duckdb.Error, match="read-only"):
                con.execute("delete from t")
            return con.sql("from t order by n").fetchall()

    return query


@pytest.mark.parametrize("storage", ["directory", "s3"])
@pytest.mark.parametrize("catalog", ["sqlite", "postgres"])
def test_it_opens_the_lake_and_holds_no_secret(request, catalog, storage, client, tmp_path, capsys, postgres):
    env = lake_env(request, "servers", tmp_path / "it's a home")
    env["LAKEHOUSE_CATALOG_URL"] *= catalog == "postgres"
    env["LAKEHOUSE_STORAGE_URL"] *= storage == "s3"
    settings = write_lake(env, *ROWS)
    secrets = {name: env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    if settings.catalog:
        secrets["PGPASSWORD"] = settings.catalog.params["password"]
    sql = command(capsys, env, "attach").out
    assert not [secret for secret in secrets.values() if secret in sql]
    assert client(sql, secrets) == [(1,), (2,)]


def test_the_keys_can_be_typed_into_its_comment(request, client, tmp_path, capsys, minio):
    env = lake_env(request, "servers", tmp_path) | {"LAKEHOUSE_CATALOG_URL": ""}
    write_lake(env, *ROWS)
    sql = command(capsys, env, "attach").out.replace("-- SET", "SET")
    keys = iter([env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"]])
    assert client(re.sub(r"'\.\.\.'", lambda _: f"'{next(keys)}'", sql)) == [(1,), (2,)]


def test_it_opens_an_earlier_version_in_a_home_that_was_moved(client, tmp_path, capsys):
    write_lake({"LAKEHOUSE_HOME": str(tmp_path / "old")}, *ROWS)
    env = {"LAKEHOUSE_HOME": str((tmp_path / "old").rename(tmp_path / "new"))}
    assert client(command(capsys, env, "attach", "--at", "1").out) == [(1,)]


def test_no_kind_of_secret_is_printed(capsys):
    env = {
        "LAKEHOUSE_CATALOG_URL": "host=127.0.0.1 password=hush1 sslpassword=hush2 sslmode=verify-full",
        "LAKEHOUSE_STORAGE_URL": "s3://bucket",
        "AWS_ENDPOINT_URL": "https://127.0.0.1:9000",
        "AWS_ACCESS_KEY_ID": "hush3",
        "AWS_SECRET_ACCESS_KEY": "hush4",
        "AWS_SESSION_TOKEN": "hush5",
        "AWS_CA_BUNDLE": __file__,
    }
    sql = command(capsys, env, "attach").out
    assert "hush" not in sql and "sslmode=verify-full" in sql and f"ca_cert_file = '{__file__}'" in sql
