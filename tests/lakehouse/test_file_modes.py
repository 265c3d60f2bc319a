"""What the product creates is closed to other users, and open to the group as far as the umask allows."""

import os
import stat
import subprocess
import sys

import pytest

import lakehouse
from elt.storage.modes import closed_to_others
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline.isolation import run_step
from tests.support import services
from tests.support.source import ago


@pytest.fixture(autouse=True)
def _generous_umask():
    before = os.umask(0o002)
    yield
    assert os.umask(before) == 0o002


def assert_closed(folder):
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}
    assert not [path for path, mode in modes.items() if mode & stat.S_IRWXO]
    # DuckDB and SQLite give the group no write permission of their own accord.
    assert not [path for path, mode in modes.items() if not mode & stat.S_IRGRP]
    assert all(mode & stat.S_IWGRP for path, mode in modes.items() if path.suffix == ".json")
    return {path.name for path in modes}


@pytest.mark.slow
def test_a_run_and_its_backup(site, source, tmp_path):
    made = tmp_path / "made"
    site = site.with_env(LAKEHOUSE_HOME=str(made / "home"))
    source.fill(ago(1), 1, 2)
    env = os.environ | site.env | {"LAKEHOUSE_BACKUP_URL": str(made / "backup")}
    subprocess.run([sys.executable, "-m", "lakehouse", "run"], env=env, cwd=tmp_path, check=True)
    assert {"warehouse.duckdb", "catalog.sqlite", "lake", "dbt.log", "backup.json"} <= assert_closed(made)


def test_the_python_api(site, tmp_path):
    env = site.env | {
        "LAKEHOUSE_HOME": str(tmp_path / "made"),
        "LAKEHOUSE_SOURCE_URL": f"{site.env['LAKEHOUSE_SOURCE_URL']}_gone",
    }
    with pytest.raises(lakehouse.LakehouseError, match="_gone"):
        lakehouse.run(env=env)
    assert "locks" in assert_closed(tmp_path / "made")


@pytest.mark.slow
def test_a_schedulers_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(lakehouse.LakehouseError):
        run_step("deadman")
    assert len(assert_closed(tmp_path / ".lakehouse")) > 1


@pytest.mark.slow
def test_the_throw_away_postgres_still_starts():
    with services.required(), closed_to_others(), Postgres() as server:
        assert server.create_database()
