"""One new day of `lakehouse transform` at DBTower's real pace, for fleets of several sizes."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import daily, history
from benchmarks.fleet import Fleet
from benchmarks.loading import LASTING, fill_archive, fill_source, new_source
from benchmarks.measuring import REPEATS, Cost, Figure, Home, megabytes_in, seconds_of, typical, watch_spill
from elt.clock import ago
from elt.transform import derived
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline.access import archive_of

BATCHES = 1440
# A day of more instances than this is built once. It is long enough to even out the machine's moods.
_REPEATED_UP_TO = 300


@dataclass(frozen=True)
class _Day:
    cost: Cost
    spilled_megabytes: float
    scan_seconds: float
    # What the day added, by place.
    megabytes: dict[str, float]


def figures(
    folder: Path, server: Postgres, small: int, large: int, others: Sequence[int]
) -> Iterator[Figure]:
    """`large` is held to the scan, and it and any larger fleet to the cost of a row with `small`."""
    fixed, work = daily.empty_build(folder / "empty"), {}
    for count in sorted({small, large, *others}):
        day, name = _measure(folder / "fleet", server, Fleet(count, BATCHES)), f"{count:,} instances"
        work[count] = day.cost.seconds - fixed
        yield Figure(f"A day's transform, {name}", day.cost.seconds, "dbt's fixed cost", fixed)
        if count >= large:
            what = f"Beyond the fixed cost, {name}"
            yield Figure(
                what, work[count], "a bare scan", day.scan_seconds, limit=25 if count == large else None
            )
            now, before = (1e9 * work[each] / (each * BATCHES * Fleet.queries) for each in (count, small))
            yield Figure(f"A query row, {name}", now, f"{small} instances", before, "ns", 1.2)
            yield Figure(f"Peak memory, {name}", day.cost.megabytes, "the limit", 2000, "MB", 1)
            yield Figure(f"Peak spill, {name}", day.spilled_megabytes, "the limit", 1000, "MB", 1)
        for place, size in day.megabytes.items():
            yield Figure(f"A day in {place}, {name}", size, "all four", sum(day.megabytes.values()), "MB")
    day = _measure(folder / "fleet", server, Fleet(large, BATCHES, daily_newcomers=1), repeats=1)
    what = f"Beyond the fixed cost, {large:,} instances, each with a new query"
    yield Figure(what, day.cost.seconds - fixed, "a bare scan", day.scan_seconds)


def _measure(folder: Path, server: Postgres, fleet: Fleet, repeats: int = REPEATS) -> _Day:
    """Yesterday, on a warehouse that has the day before."""
    url = new_source(server, fleet)
    home = Home(folder, {"LAKEHOUSE_SOURCE_URL": url})
    storage, built, kept = (
        Path(str(home.settings.storage)),
        home.settings.dbt.warehouse,
        folder / "kept.duckdb",
    )
    fill_source(url, fleet, [ago(2), ago(1)], LASTING)
    home.lakehouse("offload", "--to", ago(1))
    fill_archive(archive_of(home.settings), fleet, [ago(2), ago(1)])
    home.lakehouse("gate", "--from", ago(2), "--to", ago(2))
    home.lakehouse("publish")
    shutil.copyfile(built, kept)
    published = set(storage.glob("lake/*/fct_*/**/*.parquet"))
    home.lakehouse("gate", "--from", ago(1))

    def once() -> tuple[Cost, float]:
        shutil.copyfile(kept, built)
        for stored in storage.glob(f"{derived.FOLDER}/*/*/dt={ago(1)}"):
            shutil.rmtree(stored)
        with watch_spill(home) as spills:
            return home.lakehouse("transform"), max(spills)

    costs, spills = zip(
        *(once() for _ in range(repeats if fleet.instances <= _REPEATED_UP_TO else 1)), strict=True
    )
    scan = seconds_of(partial(history.scan, home, ago(1)))
    home.lakehouse("publish")
    sizes = {
        "`raw/`": megabytes_in(storage.glob(f"raw/*/dt={ago(1)}/**/*.parquet")),
        "`lake/`": megabytes_in(set(storage.glob("lake/*/fct_*/**/*.parquet")) - published),
        "`derived/`": megabytes_in(storage.glob(f"{derived.FOLDER}/*/*/dt={ago(1)}/*.parquet")),
        "the warehouse": _megabytes_of_models(built) - _megabytes_of_models(kept),
    }
    shutil.rmtree(folder)
    return _Day(typical(costs), max(spills), scan, sizes)


def _megabytes_of_models(warehouse: Path) -> float:
    """Without the last build's inputs, which it drops, and without free blocks."""
    with duckdb.connect(warehouse, config={"autoinstall_known_extensions": False}) as con:
        con.execute("drop schema archive cascade; checkpoint")
        [(size,)] = con.sql("select used_blocks * block_size from pragma_database_size()").fetchall()
    return float(size / 1e6)
