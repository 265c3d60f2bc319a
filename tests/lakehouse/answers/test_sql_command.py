import csv
import io
import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest

from lakehouse.config.settings import load_settings
from tests.support.small_lake import BACKENDS, command, lake_env, read_lake, write_lake


@pytest.fixture(scope="module")
def lakes(request, tmp_path_factory):
    made = {}

    def lake(backend):
        if backend not in made:
            made[backend] = lake_env(request, backend, tmp_path_factory.mktemp("sql"))
            settings = write_lake(
                made[backend],
                "create table t as select 1 as n, 'one' as word",
                "insert into t values (2, null)",
            )
            settings.store.write("lake/stranger.parquet", b"unknown to the catalog", None)
            settings.store.write("raw/archived.csv", b"a\n1\n", None)
        return made[backend]

    return lake


@pytest.fixture
def sql(capsys, lakes):
    return lambda *args, backend="embedded": command(capsys, lakes(backend), "sql", *args)


def as_json(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out, parse_constant=pytest.fail, parse_float=Decimal)


@pytest.mark.parametrize("backend", BACKENDS)
def test_tables_are_unqualified_and_an_earlier_version_can_be_read(sql, backend):
    query = ("select * from t order by n desc;", "--format", "json")
    assert as_json(sql(*query, backend=backend)) == [{"n": 2, "word": None}, {"n": 1, "word": "one"}]
    assert as_json(sql(*query, "--at", "1", backend=backend)) == [{"n": 1, "word": "one"}]
    missing = sql(*query, "--at", "99", backend=backend)
    assert missing.status == 64 and "expired" in missing.err


def test_the_default_format_is_an_aligned_table(sql):
    assert (
        sql("select n * 50 as n, word from t order by 1").out == "  n  word\n---  ----\n 50  one\n100  NULL\n"
    )


@pytest.mark.parametrize(
    "query",
    [
        "show tables",
        "describe t",
        "summarize t",
        "from snapshots()",
        "pragma table_info('t')",
        "from information_schema.columns",
        "-- a comment\nwith a as (from t) select 'drop table t; --' from a -- another",
        "pivot t on n in (1, 2) using count(*)",
    ],
)
def test_every_kind_of_reading_statement_runs(sql, query):
    assert as_json(sql(query, "--format", "json"))


def test_json_is_valid_and_exact_for_awkward_values(sql):
    query = """select 'nan'::double a, ['inf'::double, 1.5] b, date '2026-01-02' c,
        timestamp '2026-01-02 03:04:05.5' d, 12345678901234567890.123456789 e, 9223372036854775807 f,
        .5 g, {'day': date '2026-01-02'} h, interval 1 month i, true j, 1 k, 2 k, 3 k_1"""
    assert as_json(sql(query, "--format", "json")) == [
        {
            "a": None,
            "b": [None, 1.5],
            "c": "2026-01-02",
            "d": "2026-01-02T03:04:05.5",
            "e": Decimal("12345678901234567890.123456789"),
            "f": 2**63 - 1,
            "g": 0.5,
            "h": {"day": "2026-01-02"},
            "i": "1 month",
            "j": True,
            "k": 1,
            "k_2": 2,
            "k_1": 3,
        }
    ]
    assert as_json(sql("from t where false", "--format", "json")) == []


def test_a_text_cell_in_csv_cannot_start_a_formula(sql):
    query = """select '=1+1' as "=head", '+1', '-1+1', '@a', ' =1', chr(9) || 'x', '-8123', -5,
        'a,"b' || chr(10)"""
    header, row = csv.reader(io.StringIO(sql(query, "--format", "csv").out))
    assert header[0] == "'=head"
    assert row == ["'=1+1", "'+1", "'-1+1", "'@a", "' =1", "'\tx", "-8123", "-5", 'a,"b\n']


@pytest.mark.parametrize("output", ["table", "json", "csv"])
def test_text_cannot_drive_the_terminal(sql, output):
    out = sql(
        """select chr(27) || '[2J' || chr(155) || chr(13) || chr(8238) as "\x1b[1m" """, "--format", output
    ).out
    assert "[2J" in out
    assert not set(out) & set("\x1b\x9b\r\u202e")


@pytest.mark.parametrize(
    "query",
    [
        "delete from t",
        "select 1; drop table t",
        "create temp table u as from t",
        "copy t to '{folder}/out.csv'",
        "export database '{folder}/export'",
        "explain analyze copy t to '{folder}/out.csv'",
        "attach '{folder}/new.duckdb'",
        "checkpoint",
        "set enable_external_access = true",
        "load '{folder}/some.duckdb_extension'",
        "install '{folder}/some.duckdb_extension'",
        "call ducklake_delete_orphaned_files('lake', cleanup_all => true)",
        "from ducklake_delete_orphaned_files('lake', cleanup_all => true)",
        """select (select count(*) from lake."Delete_Orphaned_Files"(cleanup_all => true))""",
        "summarize from ducklake_expire_snapshots('lake', older_than => now())",
        "from query('from ducklake_delete_orphaned_files(''lake'', cleanup_all => true)')",
        "from enable_logging(storage = 'file', storage_path = '{folder}/log')",
        "from read_text('{home}/storage/raw/archived.csv')",
        "from '{home}/storage/raw/archived.csv'",
        "from '{home}/storage/lake/../raw/archived.csv'",
        "from __ducklake_metadata_lake.ducklake_snapshot",
        "",
    ],
)
def test_anything_but_reading_the_lake_is_refused(sql, lakes, tmp_path, query):
    settings = load_settings(lakes("embedded"))
    before = settings.store.tags("lake")
    outcome = sql(query.format(folder=tmp_path, home=settings.home))
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (64, "", 1), outcome.err
    assert settings.store.tags("lake") == before
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_no_query_shows_a_key_or_password(sql, lakes, minio, postgres):
    for query in ("from pg_settings", "from duckdb_databases", "from duckdb_secrets(redact = false)"):
        outcome = sql(query, backend="servers")
        assert minio.secret_key not in outcome.out and postgres.password not in outcome.out
    key = sql("select current_setting('s3_secret_access_key') as k", "--format", "json", backend="servers")
    assert as_json(key) == [{"k": ""}]
    assert read_lake(load_settings(lakes("servers")), "select count(*) from t") == [(2,)]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("selec 1", "syntax"),
        ("select wrd from t", "word"),
        ("from u", "show tables"),
        ("select word::int from t", "one"),
    ],
)
def test_bad_sql_gets_one_line_and_no_output(sql, query, named):
    outcome = sql(query, "--format", "csv")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (64, "", 1)
    assert named in outcome.err


def test_an_unpublished_lake_says_what_to_run(capsys, tmp_path):
    outcome = command(capsys, {"LAKEHOUSE_HOME": str(tmp_path)}, "sql", "select 1")
    assert outcome.status == 1 and "lakehouse run" in outcome.err


def test_an_endless_result_streams_and_ends_quietly_when_the_reader_leaves(lakes, tmp_path):
    args = [sys.executable, "-m", "lakehouse", "sql", "from range(1000000000000)", "--format", "csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(args, env=os.environ | lakes("embedded"), cwd=tmp_path, **pipes) as process:
        try:
            assert [process.stdout.readline() for _ in range(5001)][-1] == b"4999\n"
            process.stdout.close()
            process.wait(timeout=30)
            assert process.stderr.read() == b""
        finally:
            process.kill()
