import shlex
import subprocess
import sys

import pytest
import typer
from psycopg2.extensions import make_dsn

from lakehouse import cli
from lakehouse.doctor import grants
from tests.support.roles import login
from tests.support.small_lake import command

COMMANDS = typer.main.get_command(cli.app).commands
HEAVY = {"airflow", "boto3", "dbt", "duckdb", "jinja2", "numpy", "psycopg2", "pyarrow", "requests", "sqlglot"}


def test_help_imports_nothing_heavy(tmp_path):
    args = [sys.executable, "-X", "importtime", "-m", "lakehouse", "--help"]
    done = subprocess.run(args, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & HEAVY
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_the_command_takes(capsys, name):
    outcome = command(capsys, {}, name, "--help")
    assert outcome.status == 0 and f"Example: lakehouse {name}" in outcome.out
    example = COMMANDS[name].help.rpartition(f"Example: lakehouse {name}")[2]
    COMMANDS[name].make_context(name, shlex.split(example))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("rnu", "rnu"),
        ("run --form yesterday", "--form"),
        ("sql", "QUERY"),
        ("sql 'select 1' --format xml", "xml"),
        ("deadman --watch 0", "--watch"),
        ("run --from 03/04/2026", "ambiguous"),
        ("run --from 2026-02-30", "2026-02-30"),
        ("offload --to today", "has not closed"),
        ("gate --from 2026-03-04 --to 2026-03-01", "backwards"),
        ("run --from 1999-01-01", "ten years"),
        ("explain fct_query_daily --day 9999-01-01", "has not closed"),
        ("run --to 0001-01-01", "before 1970"),
        ("hold 2026-03-04 --to 2026-03-01 --reason x", "backwards"),
        ("doctor", "LAKEHOUSE_SOURCE_URL"),
    ],
)
def test_bad_usage_exits_64_before_any_work_with_one_line(capsys, tmp_path, line, named):
    outcome = command(capsys, {"LAKEHOUSE_HOME": str(tmp_path)}, *shlex.split(line))
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (64, "", 1)
    assert named.lower() in outcome.err.lower() and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("[defaults]\nuptime_pc = 99", "uptime_pct"),
        ('[instances.a]\ncapacity = "1,500 GB"', "1,500 GB"),
        ("#" * 5_000_000, "targets.toml"),
    ],
    ids=["unknown key", "ambiguous size", "too large"],
)
def test_a_bad_targets_file_stops_a_build_before_any_work(capsys, tmp_path, content, named):
    (tmp_path / "targets.toml").write_text(content)
    env = {"LAKEHOUSE_HOME": str(tmp_path / "home"), "LAKEHOUSE_TARGETS": str(tmp_path / "targets.toml")}
    outcome = command(capsys, env, "transform")
    assert outcome.status == 64 and named in outcome.err and not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("password", "rejected the password"),
        ("grant", "A grant is missing"),
        ("bucket", "The bucket 'no-such-bucket' does not exist"),
        ("key", "rejected the key"),
        ("database", "is not DBTower's"),
    ],
)
def test_each_fault_in_the_set_up_has_its_own_message(
    capsys, tmp_path, postgres, minio, source_url, fault, named
):
    env = minio.env | {
        "LAKEHOUSE_HOME": str(tmp_path),
        "LAKEHOUSE_SOURCE_URL": login(source_url, grants.for_reader),
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}",
    }
    env |= {
        "password": {"LAKEHOUSE_SOURCE_URL": make_dsn(source_url, password="wrong-secret")},
        "grant": {"LAKEHOUSE_SOURCE_URL": login(source_url)},
        "bucket": {"LAKEHOUSE_STORAGE_URL": "s3://no-such-bucket"},
        "key": {"AWS_SECRET_ACCESS_KEY": "wrong-secret"},
        "database": {"LAKEHOUSE_SOURCE_URL": postgres.url()},
    }[fault]
    outcome = command(capsys, env, "offload", "--debug")
    assert outcome.status == 64 and named in outcome.err.splitlines()[-1]
    assert "wrong-secret" not in outcome.err


@pytest.mark.parametrize(("flags", "traceback"), [((), False), (("--debug",), True)])
def test_a_surprise_is_one_line_without_secrets_and_a_traceback_only_on_request(
    capsys, monkeypatch, flags, traceback
):
    env = {"AWS_SECRET_ACCESS_KEY": "a-long-secret"}
    monkeypatch.setattr(
        "lakehouse.alerting.deadman.check", lambda settings: int(env["AWS_SECRET_ACCESS_KEY"])
    )
    outcome = command(capsys, env, "deadman", *flags)
    assert (outcome.status, "Traceback" in outcome.err) == (1, traceback)
    assert "Unexpected ValueError" in outcome.err and "a-long-secret" not in outcome.err
