"""`import lakehouse`, as a user's program does."""

import os
import subprocess
import sys
from datetime import datetime

import duckdb
import pytest

import lakehouse
from tests.support.small_lake import BACKENDS, lake_env, write_lake
from tests.support.source import ago


@pytest.fixture(autouse=True)
def _away_from_any_env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_import_loads_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); import lakehouse\n"
        "print(*sorted({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert loaded.stdout.split() == ["elt", "lakehouse"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_connect_reads_any_version_and_changes_none(request, backend, tmp_path):
    env = lake_env(request, backend, tmp_path)
    write_lake(env, "create table t as select 1 as n", "insert into t values (2)")
    with lakehouse.connect(env=env) as con:
        assert con.sql("select sum(n) from t").fetchall() == [(3,)]
        [(version,)] = con.sql("from current_snapshot()").fetchall()
        for statement in ("delete from t", "drop table t", "create table u (n int)"):
            with pytest.raises(duckdb.Error, match="read-only"):
                con.execute(statement)
    with pytest.raises(duckdb.ConnectionException):
        con.execute("select 1")
    with lakehouse.connect(at=version - 1, env=env) as con:
        assert con.sql("from t").fetchall() == [(1,)]
    with pytest.raises(lakehouse.UsageError, match="No snapshot"), lakehouse.connect(version + 1, env=env):
        pass


def test_settings_come_from_the_call_then_the_environment_then_the_file(tmp_path, monkeypatch):
    def home_read(**options):
        with lakehouse.connect(**options) as con:
            return con.sql("from t").fetchone()[0]

    for name in ("file", "environment", "call"):
        write_lake({"LAKEHOUSE_HOME": name}, f"create table t as select '{name}' as name")
    (tmp_path / ".env").write_text("LAKEHOUSE_HOME=file")
    assert home_read() == "file"
    monkeypatch.setenv("LAKEHOUSE_HOME", "environment")
    assert home_read() == "environment"
    assert home_read(env={"LAKEHOUSE_HOME": tmp_path / "call"}) == "call"
    assert os.environ["LAKEHOUSE_HOME"] == "environment"


def test_an_error_in_the_callers_sql_is_not_blamed_on_the_lake():
    write_lake({}, "create table t (n int)")
    with pytest.raises(duckdb.IOException, match=r"missing\.csv"), lakehouse.connect() as con:
        con.execute("from read_csv('missing.csv')")


def test_connect_says_when_nothing_is_published():
    with pytest.raises(lakehouse.LakehouseError, match="Nothing has been published"), lakehouse.connect():
        pass


@pytest.mark.parametrize("at", [-1, 2**63, True, 1.5, "1) --", datetime(2026, 1, 1)], ids=str)
def test_at_must_be_a_version(at):
    with pytest.raises(lakehouse.UsageError, match="not a version"), lakehouse.connect(at):
        pass


@pytest.mark.parametrize(
    ("days", "told"),
    [(("1/2/2026",), "ambiguous"), ((None, "today"), "not closed"), ((ago(1), ago(2)), "backwards")],
)
def test_run_refuses_a_bad_range(days, told):
    with pytest.raises(lakehouse.UsageError, match=told):
        lakehouse.run(*days)


def test_run_publishes_and_says_what_it_did(site, source):
    source.fill(ago(2), 1, 2)
    source.fill(ago(1), 1, 2)
    first = lakehouse.run(ago(2), str(ago(2)), env=site.env)
    assert first.days_published == (ago(2),)
    lakehouse.run(env=site.env)
    source.late_row(ago(1))
    late = lakehouse.run(env=site.env)
    assert (late.rows_archived, late.days_published) == (1, (ago(1),))
    for result, samples in ((first, 96), (late, 193)):
        with lakehouse.connect(result.lake_version, env=site.env) as con:
            assert con.sql("select samples from mart_total").fetchall() == [(samples,)]
    assert site.lake("select count(distinct run_id) from pipeline_run_log") == [(3,)]


def test_a_held_day_is_an_error_after_the_others_are_published(site, source):
    source.fill(ago(2), 1, 2)
    source.fill(ago(1), 1, 2, hours=(0, 3))
    with pytest.raises(lakehouse.RefusedError, match=str(ago(1))):
        lakehouse.run(env=site.env)
    assert site.lake_days() == [ago(2)]


@pytest.mark.parametrize("kind", [RuntimeError, lakehouse.TransientError])
def test_every_failure_is_one_of_ours_and_shows_no_secret(kind, monkeypatch):
    def fail(*_):
        raise kind("a library quoted correct-horse")

    monkeypatch.setattr("lakehouse.pipeline.chain.run", fail)
    with pytest.raises(lakehouse.LakehouseError, match=r"a library quoted \*\*\*"):
        lakehouse.run(env={"LAKEHOUSE_SOURCE_URL": "postgresql://reader:correct-horse@127.0.0.1/db"})


def test_run_archives_before_it_reports_a_bad_setting_and_keeps_its_files_from_other_users(site, source):
    source.fill(ago(1), 1, 2)
    umask = os.umask(0o022)
    try:
        with pytest.raises(lakehouse.UsageError, match="LAKEHOUSE_SNAPSHOT_DAYS"):
            lakehouse.run(env=site.env | {"LAKEHOUSE_SNAPSHOT_DAYS": "many"})
    finally:
        assert os.umask(umask) == 0o022
    assert site.archived_ids() == source.ids()
    assert [path for path in site.settings.storage.rglob("*") if path.stat().st_mode & 0o007] == []
