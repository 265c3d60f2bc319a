"""`lakehouse demo`, run once, and a copy of its lake on the servers. Tests only read them."""

import io
import os
import shutil
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unittest import mock

from elt import clock
from lakehouse.cli import invoke
from lakehouse.config.settings import Settings, load_settings
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import run_record
from lakehouse.pipeline.stages.building import publish_warehouse
from publish.lake import connect
from publish.lock import locked
from tests.support.small_lake import read_lake


@dataclass(frozen=True)
class Demo:
    # The settings of someone who runs the product for real, and with which the command was run.
    env: dict[str, str]
    output: str
    # The demo's own.
    settings: Settings
    # The fleet's "now" is this day's first moment: the newest published day is the one before.
    today: date


@dataclass(frozen=True)
class DemoLake:
    # For `small_lake.command` or a subprocess. It has no source.
    env: dict[str, str]
    settings: Settings
    today: date

    def rows(self, query: str) -> list[dict]:
        with connect(self.settings.lake) as con:
            return con.execute(query).to_arrow_table().to_pylist()


def run_demo(real_source: str, folder: Path) -> Demo:
    home, real = folder / "it's 홈", folder / "real"
    real.mkdir()
    env = {
        "LAKEHOUSE_HOME": str(home),
        "LAKEHOUSE_SOURCE_URL": real_source,
        "LAKEHOUSE_STORAGE_URL": str(real),
        "LAKEHOUSE_CATALOG_URL": real_source,
        "LAKEHOUSE_WRITEBACK_URL": real_source,
    }
    with mock.patch.dict(os.environ, env), chdir(folder), redirect_stdout(io.StringIO()) as output:
        assert invoke(["demo", "--throw-away"]) == 0
    settings = load_settings({"LAKEHOUSE_HOME": str(home / "demo")})
    return Demo(env, output.getvalue(), settings, clock.now().date())


def copy_lake(demo: Demo, home: Path) -> dict[str, str]:
    """The settings of a copy to write to. It has the lake and `control/`, and no archive or warehouse."""
    left_out = shutil.ignore_patterns("raw", "manifests", "dbt", "scratch", "warehouse.*", "*.html")
    shutil.copytree(demo.settings.home, home, ignore=left_out, dirs_exist_ok=True)
    return {"LAKEHOUSE_HOME": str(home)}


def copy_to_servers(demo: Demo, postgres: Postgres, minio: Minio, home: Path) -> DemoLake:
    """The archive and its records are uploaded, and the warehouse is published again."""
    env = minio.env | {
        "LAKEHOUSE_HOME": str(home),
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}/demo",
        "LAKEHOUSE_CATALOG_URL": postgres.create_database(),
    }
    settings, built = load_settings(env), demo.settings
    for key in built.store.tags("raw") | built.store.tags("control"):
        settings.store.write(key, built.storage / key, None)
    shutil.copy(built.dbt.warehouse, home)
    shutil.copytree(built.dbt.target, settings.dbt.target)
    [(run_id,)] = read_lake(built, "select arg_max(run_id, finished_at) from pipeline_run_log")
    with locked(settings.lake) as writer:
        publish_warehouse(settings, writer, run_id, from_scratch=False)
    run_record.copy_to_lake(settings)
    return DemoLake(env, settings, demo.today)
