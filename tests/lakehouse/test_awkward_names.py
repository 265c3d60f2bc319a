"""Awkward passwords, folders, prefixes and locales, all the way through."""

import json
import os
import secrets
import subprocess
import sys
from datetime import timedelta

import pytest
from psycopg2.extensions import parse_dsn

from elt import days
from lakehouse.config.settings import load_settings
from lakehouse.doctor import grants
from lakehouse.doctor.databases import catalog_needs
from tests.support import dbtower
from tests.support.roles import login, run
from tests.support.small_lake import read_lake, write_lake

pytestmark = pytest.mark.slow

PASSWORD = 'p@ss:w/o\'r$d #1 \\ "한"'
NOT_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_whole_run_with_every_awkward_name_at_once(tmp_path, postgres, minio, source_url):
    dbtower.collect(source_url, {"MYSQL": 2})
    run(source_url, "update database_instance set name = '주문''s db'")
    catalog = postgres.create_database(f"창고's {secrets.token_hex(4)}")
    url = "postgresql://{user}:{password}@{host}:{port}/{dbname}"
    jdbc = "jdbc:postgresql://{host}:{port}/{dbname}?user={user}&password={password}"
    folder = tmp_path / "the DBA's 작업 폴더"
    folder.mkdir()
    (folder / "목표's 1.toml").write_text('[instances."주문\'s db"]\r\nuptime_pct = "99.9%"\r\n', "utf-8-sig")
    settings = minio.env | {
        "LAKEHOUSE_SOURCE_URL": jdbc.format(**parse_dsn(login(source_url, grants.for_reader, PASSWORD))),
        "LAKEHOUSE_WRITEBACK_URL": login(source_url, grants.for_writer, PASSWORD),
        "LAKEHOUSE_CATALOG_URL": url.format(**parse_dsn(login(catalog, catalog_needs, PASSWORD))),
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}/the DBA's/창고/",
        "LAKEHOUSE_HOME": "홈's home",
        "LAKEHOUSE_TARGETS": "목표's 1.toml",
    }
    quoted = {name: value.replace("\\", "\\\\").replace("'", "\\'") for name, value in settings.items()}
    (folder / ".env").write_text(
        "".join(f"export {n} = '{v}' # why\r\n" for n, v in quoted.items()), "utf-8-sig"
    )

    def lakehouse(*args):
        command = [sys.executable, "-m", "lakehouse", *args]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | NOT_UTF8, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        assert b"p@ss" not in done.stdout + done.stderr
        return done.stdout.decode()

    lakehouse("run", "--from", str(days.yesterday() - timedelta(days=1)))
    query = "select instance_name as 이름, target_pct from mart_uptime_slo"
    assert json.loads(lakehouse("sql", query, "--format", "json")) == [
        {"이름": "주문's db", "target_pct": 99.9}
    ]
    assert not [
        path
        for path in (folder / "홈's home").rglob("*.*")
        if path.is_file() and b"p@ss" in path.read_bytes()
    ]


def test_a_lake_is_the_same_with_and_without_a_slash_on_its_prefix(tmp_path, minio):
    prefix = f"s3://{minio.create_bucket()}/a+b=c 100%20 #1"
    env = minio.env | {"LAKEHOUSE_HOME": str(tmp_path)}
    settings = write_lake(env | {"LAKEHOUSE_STORAGE_URL": prefix}, "create table t as select 1 as n")
    assert len(settings.store.tags("lake")) == 1
    assert read_lake(load_settings(env | {"LAKEHOUSE_STORAGE_URL": f"{prefix}/"}), "from t") == [(1,)]
