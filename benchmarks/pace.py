"""One new day of `lakehouse transform` at DBTower's real pace, for fleets of several sizes."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

from benchmarks import daily, history
from benchmarks.fleet import Fleet
from benchmarks.loading import LASTING, fill_archive, fill_source, new_source
from benchmarks.measuring import Cost, Figure, Home, megabytes_in, seconds_of, typical, watch_spill
from elt.clock import ago
from elt.transform import derived
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline.access import archive_of

BATCHES = 1440
# The small fleet's work is a fraction of the fixed cost, so the difference of two timings needs more rounds.
_ROUNDS = 5
_KEPT = "kept.duckdb"


@dataclass(frozen=True)
class _Day:
    cost: Cost
    # Of the same round.
    fixed_seconds: float
    scan_seconds: float
    spilled_megabytes: float


def figures(
    folder: Path, server: Postgres, small: int, large: int, others: Sequence[int]
) -> Iterator[Figure]:
    """`large` is held to the scan, and it and any larger fleet to the cost of a row with `small`."""
    fixed = daily.empty_build(folder / "empty")
    homes = {
        count: _with_one_day_built(folder / str(count), server, Fleet(count, BATCHES))
        for count in sorted({small, large, *others})
    }
    # In turns, so that the machine's moods fall on all alike. The other fleets join one round.
    timed: dict[int, list[_Day]] = defaultdict(list)
    for number in range(_ROUNDS):
        fixed_seconds = fixed()
        for count in (small, large, *(others if number == _ROUNDS // 2 else ())):
            timed[count].append(_second_day(homes[count], fixed_seconds))
    row_costs = {count: 1e9 * _work(timed[count]) / (count * BATCHES * Fleet.queries) for count in homes}
    for count, home in homes.items():
        runs, name = timed[count], f"{count:,} instances"
        cost, fixed_seconds = typical(run.cost for run in runs), median(run.fixed_seconds for run in runs)
        yield Figure(f"A day's transform, {name}", cost.seconds, "dbt's fixed cost", fixed_seconds)
        if count >= large:
            scan, spill = median(run.scan_seconds for run in runs), max(run.spilled_megabytes for run in runs)
            limit = 25 if count == large else None
            yield Figure(f"Beyond the fixed cost, {name}", _work(runs), "a bare scan", scan, limit=limit)
            beside = f"{small} instances"
            yield Figure(f"A query row, {name}", row_costs[count], beside, row_costs[small], "ns", 1.2)
            yield Figure(f"Peak memory, {name}", cost.megabytes, "the limit", 2000, "MB", 1)
            yield Figure(f"Peak spill, {name}", spill, "the limit", 1000, "MB", 1)
        sizes = _megabytes_added(home)
        for place, size in sizes.items():
            yield Figure(f"A day in {place}, {name}", size, "all four", sum(sizes.values()), "MB")
    home = _with_one_day_built(folder / "new", server, Fleet(large, BATCHES, daily_newcomers=1))
    run = _second_day(home, fixed())
    what = f"Beyond the fixed cost, {large:,} instances, each with a new query"
    yield Figure(what, _work([run]), "a bare scan", run.scan_seconds)


def _work(runs: Iterable[_Day]) -> float:
    return median(run.cost.seconds - run.fixed_seconds for run in runs)


def _with_one_day_built(folder: Path, server: Postgres, fleet: Fleet) -> Home:
    """Yesterday is admitted, and the day before it is published."""
    url = new_source(server, fleet)
    home = Home(folder, {"LAKEHOUSE_SOURCE_URL": url})
    fill_source(url, fleet, [ago(2), ago(1)], LASTING)
    home.lakehouse("offload", "--to", ago(1))
    fill_archive(archive_of(home.settings), fleet, [ago(2), ago(1)])
    home.lakehouse("gate", "--from", ago(2), "--to", ago(2))
    home.lakehouse("publish")
    shutil.copyfile(home.settings.dbt.warehouse, folder / _KEPT)
    home.lakehouse("gate", "--from", ago(1))
    return home


def _second_day(home: Home, fixed_seconds: float) -> _Day:
    shutil.copyfile(home.folder / _KEPT, home.settings.dbt.warehouse)
    for stored in Path(str(home.settings.storage)).glob(f"{derived.FOLDER}/*/*/dt={ago(1)}"):
        shutil.rmtree(stored)
    with watch_spill(home) as spills:
        cost = home.lakehouse("transform")
    return _Day(cost, fixed_seconds, seconds_of(partial(history.scan, home, ago(1))), max(spills))


def _megabytes_added(home: Home) -> dict[str, float]:
    """By the second day, in each place. It is published for that."""
    storage, facts = Path(str(home.settings.storage)), "lake/*/fct_*/**/*.parquet"
    published = set(storage.glob(facts))
    home.lakehouse("publish")
    after, before = map(_megabytes_of_models, (home.settings.dbt.warehouse, home.folder / _KEPT))
    return {
        "`raw/`": megabytes_in(storage.glob(f"raw/*/dt={ago(1)}/**/*.parquet")),
        "`lake/`": megabytes_in(set(storage.glob(facts)) - published),
        "`derived/`": megabytes_in(storage.glob(f"{derived.FOLDER}/*/*/dt={ago(1)}/*.parquet")),
        "the warehouse": after - before,
    }


def _megabytes_of_models(warehouse: Path) -> float:
    """Without the last build's inputs, which it drops, and without free blocks."""
    with duckdb.connect(warehouse, config={"autoinstall_known_extensions": False}) as con:
        con.execute("drop schema archive cascade; checkpoint")
        [(size,)] = con.sql("select used_blocks * block_size from pragma_database_size()").fetchall()
    return float(size / 1e6)
