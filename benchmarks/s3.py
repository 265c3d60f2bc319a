"""The demo's source through the whole chain: embedded, and on an S3 that is a network away."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from statistics import median

from benchmarks.history import on_servers
from benchmarks.measuring import REPEATS, Figure, Home
from benchmarks.relay import relayed
from elt.clock import ago
from elt.specs import DATED
from lakehouse.demo import database
from lakehouse.demo.fleet import targets_toml
from lakehouse.demo.schema import transaction
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres

_DELAY_SECONDS = 0.02


def figures(folder: Path, server: Postgres, minio: Minio, length: int | None = None) -> Iterator[Figure]:
    """With a `length`, the source keeps only that many of the demo's days."""
    targets = folder / "targets.toml"
    targets.write_text(targets_toml(), "utf-8")
    env = {"LAKEHOUSE_SOURCE_URL": _source(server, length), "LAKEHOUSE_TARGETS": str(targets)}
    with relayed(minio, _DELAY_SECONDS) as (endpoint, requests):
        on_s3 = env | on_servers(minio, server) | {"AWS_ENDPOINT_URL": endpoint}
        homes = Home(folder / "s3", on_s3), Home(folder / "embedded", env)

        def figure(what: str, last_days: list[date]) -> Figure:
            requests.clear()
            rounds = [[home.lakehouse("run", "--to", day).seconds for home in homes] for day in last_days]
            served, embedded = map(median, zip(*rounds, strict=True))
            what += f" on S3 {_DELAY_SECONDS * 1000:g} ms away, {len(requests) // len(rounds):,} requests"
            return Figure(what, served, "embedded", embedded, limit=2)

        yield figure("First run", [ago(REPEATS + 1)])
        yield figure("One new day", [ago(count) for count in range(REPEATS, 0, -1)])


def _source(server: Postgres, length: int | None) -> str:
    url = server.create_database()
    database.load(url, ago(0), afresh=True)
    if length:
        with transaction(url) as cursor:
            for spec in DATED:
                cursor.execute(f"delete from {spec.name} where {spec.time_column} < %s", (ago(length),))
    return url
