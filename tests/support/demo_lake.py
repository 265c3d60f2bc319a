"""The demo fleet, taken through the whole chain once and shared by the tests that only read it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from elt import clock, days
from lakehouse.config.settings import Settings, load_settings
from lakehouse.demo import database, schema
from lakehouse.demo.fleet import targets_toml
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import chain
from publish.lake import connect


@dataclass(frozen=True)
class DemoLake:
    # For `small_lake.command` or a subprocess. The source has been purged as DBTower would.
    env: dict[str, str]
    settings: Settings
    # The fleet's "now" is this day's first moment: the newest published day is the one before.
    today: date

    def rows(self, query: str) -> list[dict]:
        with connect(self.settings.lake) as con:
            return con.execute(query).to_arrow_table().to_pylist()


def build(postgres: Postgres, minio: Minio, folder: Path) -> DemoLake:
    (folder / "targets.toml").write_text(targets_toml(), "utf-8")
    source = postgres.create_database()
    env = minio.env | {
        "LAKEHOUSE_SOURCE_URL": source,
        "LAKEHOUSE_HOME": str(folder / "home"),
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}/demo",
        "LAKEHOUSE_CATALOG_URL": postgres.create_database(),
        "LAKEHOUSE_TARGETS": str(folder / "targets.toml"),
    }
    lake = DemoLake(env, load_settings(env), clock.now().date())
    database.load(source, lake.today)
    chain.run(lake.settings, last=lake.today - days.DAY)
    schema.purge(source, clock.now())
    return lake
