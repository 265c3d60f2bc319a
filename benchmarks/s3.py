"""The demo's source through the whole chain: embedded, and on an S3 that is a network away."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.history import on_servers
from benchmarks.measuring import REPEATS, Figure, Home
from benchmarks.relay import relayed
from elt.clock import ago
from lakehouse.demo import database
from lakehouse.demo.fleet import targets_toml
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres

_DELAY_SECONDS = 0.02


def figures(folder: Path, server: Postgres, minio: Minio, first_runs: int) -> Iterator[Figure]:
    url, targets = server.create_database(), folder / "targets.toml"
    database.load(url, ago(0), afresh=True)
    targets.write_text(targets_toml(), "utf-8")
    env = {"LAKEHOUSE_SOURCE_URL": url, "LAKEHOUSE_TARGETS": str(targets)}
    with relayed(minio, _DELAY_SECONDS) as (endpoint, requests):

        def new_homes(number: int) -> list[Home]:
            served = env | on_servers(minio, server) | {"AWS_ENDPOINT_URL": endpoint}
            return [Home(folder / f"s3-{number}", served), Home(folder / f"embedded-{number}", env)]

        def figure(what: str, runs: list[tuple[list[Home], int]]) -> Figure:
            requests.clear()
            rounds = [
                [home.lakehouse("run", "--to", ago(back)).seconds for home in pair] for pair, back in runs
            ]
            served, embedded = map(median, zip(*rounds, strict=True))
            what += f" on S3 {_DELAY_SECONDS * 1000:g} ms away, {len(requests) // len(runs):,} requests"
            return Figure(what, served, "embedded", embedded, limit=2)

        pairs = list(map(new_homes, range(first_runs)))
        yield figure("The demo's first run", [(pair, REPEATS + 1) for pair in pairs])
        yield figure("The demo's daily run", [(pairs[0], back) for back in range(REPEATS, 0, -1)])
