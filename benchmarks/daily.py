"""One new day through the whole chain: after a long and a shorter past, on MinIO, and for more instances."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from statistics import median

from benchmarks import history
from benchmarks.fleet import Fleet
from benchmarks.loading import FLEETING, fill_source, new_source
from benchmarks.measuring import REPEATS, Cost, Figure, Home, megabytes_in, typical
from benchmarks.relay import relayed
from elt import days
from elt.clock import ago
from elt.transform import inputs, warehouse
from elt.transform.dbt_runner import run_dbt
from lakehouse.demo.schema import transaction
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres

_IN_SOURCE = 8
_NEW_DAYS = [ago(count) for count in range(REPEATS, 0, -1)]


def on_long(
    folder: Path, server: Postgres, minio: Minio, fleet: Fleet, length: int, shorter: int
) -> Iterator[Figure]:
    gaps = [ago(length // 2 + 2 * number) for number in range(REPEATS)]
    long = history.with_history(folder / "long", server, fleet, length, _IN_SOURCE, gaps)
    short = history.with_history(folder / "short", server, fleet, shorter, _IN_SOURCE)
    long.lakehouse("gate", "--to", ago(REPEATS + 1), statuses=(2,))
    for gap in gaps:
        long.lakehouse("accept", gap, "--reason", "It will be backfilled")
    for home in (short, long):
        home.lakehouse("run", "--to", ago(REPEATS + 1))
    # In turns, so that the machine's moods fall on all alike.
    build, fixed, rounds = empty_build(folder / "empty"), [], []
    for day, gap in zip(_NEW_DAYS, gaps, strict=True):
        fixed.append(build())
        rounds.append((_new_day(long, day), _backfill(long, fleet, gap), _new_day(short, day)))
    new, old, early = (typical(cost for cost, _ in each).seconds for each in zip(*rounds, strict=True))
    written, _, written_early = (median(size for _, size in each) for each in zip(*rounds, strict=True))
    what, beside = "One new day, long", f"after {shorter} days"
    yield Figure(what, new, beside, early, limit=1.2)
    yield Figure(what, new, "`dbt build` on empty inputs", median(fixed), limit=2)
    yield Figure("Backfill of one old day, long", old, "one new day", new, limit=1.5)
    yield Figure("Written to the facts a day, long", written, beside, written_early, "kB", 1.1)
    yield from history.rebuild("long", long)
    yield from history.cards("long", long, minio, server)


def on_wide(folder: Path, server: Postgres, minio: Minio, fleet: Fleet, length: int) -> Iterator[Figure]:
    home = history.with_history(folder, server, fleet, length, in_source=0)
    home.lakehouse("gate", "--from", ago(length))
    yield from history.rebuild("wide", home)
    yield from history.cards("wide", home, minio, server)


def by_setting(folder: Path, server: Postgres, minio: Minio, fleet: Fleet) -> Iterator[Figure]:
    def source(size: Fleet) -> dict[str, str]:
        url = new_source(server, size)
        fill_source(url, size, days.between(ago(REPEATS + 1), ago(1)))
        return {"LAKEHOUSE_SOURCE_URL": url}

    def day(name: str, env: dict[str, str]) -> Cost:
        home = Home(folder / name, env)
        home.lakehouse("run", "--to", ago(REPEATS + 1))
        return typical(home.lakehouse("run", "--to", each) for each in _NEW_DAYS)

    small, beside = source(fleet), f"{fleet.instances} instances"
    embedded, served = day("embedded", small), day("minio", small | history.on_servers(minio, server))
    with relayed(minio) as (endpoint, requests):
        counted = Home(
            folder / "counted", small | history.on_servers(minio, server) | {"AWS_ENDPOINT_URL": endpoint}
        )
        counted.lakehouse("run", "--to", ago(2))
        requests.clear()
        counted.lakehouse("run")
    yield Figure(
        f"One new day on MinIO, {len(requests)} requests", served.seconds, "embedded", embedded.seconds
    )
    large = day("large", source(replace(fleet, instances=10 * fleet.instances)))
    what = f"One new day, {10 * fleet.instances} instances"
    yield Figure(what, large.seconds, beside, embedded.seconds, limit=10)
    yield Figure(what, large.megabytes, beside, embedded.megabytes, "MB", 10)


def _new_day(home: Home, day: date, *options: object) -> tuple[Cost, float]:
    """Its cost, and the kilobytes that it wrote to the facts."""

    def facts() -> set[Path]:
        return set(home.folder.glob(".lakehouse/storage/lake/*/fct_*/**/*.parquet"))

    before = facts()
    cost = home.lakehouse("run", "--to", day, *options)
    return cost, 1000 * megabytes_in(facts() - before)


def _backfill(home: Home, fleet: Fleet, day: date) -> tuple[Cost, float]:
    url = home.env["LAKEHOUSE_SOURCE_URL"]
    fill_source(url, fleet, [day], FLEETING)
    measured = _new_day(home, day, "--from", day)
    with transaction(url) as cursor:
        for spec in FLEETING:
            cursor.execute(f"delete from {spec.name} where {spec.time_column}::date = %s", (day,))
    return measured


def empty_build(folder: Path) -> Callable[[], float]:
    """A timer of dbt's own command, with its parse cache warm and without the unit tests."""
    home = Home(folder, {})
    dbt = home.settings.dbt
    with warehouse.connect(dbt) as con:
        inputs.create_empty(con)
    run_dbt(dbt, ["parse"])
    root = dbt.workdir / "dbt"
    build = (
        "-m",
        "dbt.cli.main",
        "build",
        "--quiet",
        "--project-dir",
        root / "project",
        "--profiles-dir",
        root,
    )
    home.python(*build)
    return lambda: home.python(*build).seconds
