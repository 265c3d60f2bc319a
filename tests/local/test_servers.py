import psycopg2
import pytest
from botocore.exceptions import ClientError

from lakehouse.demo.schema import transaction
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres, find_bin_dir
from lakehouse.local.relocate import relocate
from tests.support import services


def test_postgres_refuses_a_wrong_password(postgres):
    with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
        psycopg2.connect(postgres.url(), password="wrong")


def test_postgres_is_utf8_on_loopback_with_statement_statistics(postgres):
    with transaction(postgres.create_database()) as cursor:
        cursor.execute("CREATE EXTENSION pg_stat_statements; SET TimeZone = 'Asia/Seoul'")
        cursor.execute(
            "SELECT current_setting('server_encoding'), current_setting('listen_addresses'), count(*) > 0"
            " FROM pg_stat_statements"
        )
        assert cursor.fetchone() == ("UTF8", "127.0.0.1", True)


@pytest.mark.slow
def test_postgres_comes_back_on_its_port_with_its_data():
    with services.required(), Postgres() as server:
        url = server.create_database()
        server.stop()
        with pytest.raises(psycopg2.OperationalError):
            psycopg2.connect(url)
        server.start()
        psycopg2.connect(url).close()


def test_wrapper_scripts_on_path_are_not_taken_for_postgres(postgres, tmp_path, monkeypatch):
    for name in ("initdb", "postgres"):
        (tmp_path / name).write_text("#!/bin/sh\necho 'postgres (PostgreSQL) 99.0'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{postgres.bin_dir}")
    assert find_bin_dir() == postgres.bin_dir


@pytest.mark.slow
def test_minio_comes_back_on_its_port_with_its_data():
    with services.required(), Minio() as server:
        bucket = server.create_bucket()
        server.client().put_object(Bucket=bucket, Key="kept", Body=b"1")
        server.stop()
        server.start()
        assert server.client().get_object(Bucket=bucket, Key="kept")["Body"].read() == b"1"
        server.secret_key = "wrong"
        with pytest.raises(ClientError, match="SignatureDoesNotMatch"):
            server.client().list_buckets()


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_missing_program_skips_at_a_desk_and_fails_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no-such-server") as raised:
        services.program("no-such-server")
    assert raised.type is outcome


def test_relocating_rewrites_padded_paths_in_a_copy_and_leaves_the_original(tmp_path):
    prefix, copy = tmp_path / "old", tmp_path / "a-longer-name"
    for part in ("bin", "lib", "share"):
        (prefix / part).mkdir(parents=True)
    padded, tight = f"{prefix}/share".encode().ljust(400, b"\0"), f"{prefix}/lib\0next".encode()
    (prefix / "bin/postgres").write_bytes(padded + tight)
    relocate(prefix, copy, ["postgres"])
    assert (copy / "bin/postgres").read_bytes() == f"{copy}/share".encode().ljust(400, b"\0") + tight
    assert (prefix / "bin/postgres").read_bytes() == padded + tight
