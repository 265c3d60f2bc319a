"""Archives with a past, and what is measured on the whole of one: the rebuild and the dashboards."""

from collections.abc import Collection, Iterator
from datetime import date
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.fleet import Fleet
from benchmarks.loading import FLEETING, LASTING, fill_archive, fill_source, new_source
from benchmarks.measuring import REPEATS, Figure, Home, seconds_of, typical
from elt import days
from elt.clock import ago
from elt.specs import DATED, Type
from elt.sql import literal
from elt.transform import warehouse
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import run_record
from lakehouse.pipeline.access import archive_of
from publish.dashboards.sql import bind
from publish.lake import connect
from publish.lock import locked
from publish.metabase.provision import dashboard_questions
from publish.publish import publish


def with_history(
    folder: Path, server: Postgres, fleet: Fleet, length: int, in_source: int, gaps: Collection[date] = ()
) -> Home:
    """`length` days that end yesterday. Those in the source are left for runs to take, but for the oldest."""
    span, url = days.between(ago(length), ago(1)), new_source(server, fleet)
    home, archived = Home(folder, {"LAKEHOUSE_SOURCE_URL": url}), span[: length - in_source]
    fill_source(url, fleet, span, LASTING)
    fill_source(url, fleet, span[len(archived) :], FLEETING)
    home.lakehouse("offload", "--to", ago(REPEATS + 1 if in_source else 1))
    fill_archive(archive_of(home.settings), fleet, [day for day in archived if day not in gaps])
    return home


def on_servers(minio: Minio, server: Postgres) -> dict[str, str]:
    storage = f"s3://{minio.create_bucket()}"
    return minio.env | {"LAKEHOUSE_STORAGE_URL": storage, "LAKEHOUSE_CATALOG_URL": server.create_database()}


def rebuild(name: str, home: Home) -> Iterator[Figure]:
    cost = typical(home.lakehouse("rebuild", "--recompute") for _ in range(REPEATS))
    yield Figure(f"Rebuild, {name}", cost.seconds, "a bare scan", seconds_of(partial(scan, home)), limit=40)
    yield Figure(f"Rebuild's memory, {name}", cost.megabytes, "the limit", 2000, "MB", 1)


def cards(name: str, home: Home, minio: Minio, server: Postgres) -> Iterator[Figure]:
    built, served = home.settings, Home(home.folder, on_servers(minio, server)).settings
    state = warehouse.read_state(built.dbt)
    assert state
    with locked(served.lake) as writer:
        publish(writer, built.dbt.warehouse, state, "benchmark")
    run_record.copy_to_lake(served)
    with connect(served.lake) as con:
        # Every query reads MinIO, as the first after a publish would.
        con.execute("set enable_external_file_cache = false")

        def timed(sql: str) -> float:
            return seconds_of(lambda: con.execute(*bind(sql, {})).to_arrow_table())

        shown = {each for questions in dashboard_questions().values() for each in questions}
        slowest, key = max((timed(each.sql), each.key) for each in shown)
        whole = timed("select max(columns(*)) from fct_query_hourly")
    yield Figure(f"Slowest card, {name}: `{key}`", slowest, "a scan of `fct_query_hourly`", whole, limit=2)


def scan(home: Home, day: date | None = None) -> None:
    """The key, time and number columns of every archived table, on one day or on all."""
    with duckdb.connect(config={"autoinstall_known_extensions": False, "memory_limit": "4GB"}) as con:
        con.execute("set enable_progress_bar = false")
        for spec in DATED:
            folder = Path(str(home.settings.storage), "raw", spec.name, f"dt={day}" if day else "")
            if not folder.exists():
                continue
            names = [
                each.name for each in spec.columns if each.type is not Type.TEXT or each.name in spec.series
            ]
            files = literal(f"{folder}/**/*.parquet")
            highest = ", ".join(f"max({name})" for name in names)
            con.execute(f"select {highest} from read_parquet({files}, hive_partitioning = false)").fetchall()
