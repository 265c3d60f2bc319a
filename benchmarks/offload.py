"""The offload: its speed beside other ways to read the source, its memory, and the bytes that it leaves."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.fleet import Fleet
from benchmarks.loading import fill_source, new_source
from benchmarks.measuring import REPEATS, Cost, Figure, Home, megabytes_in, typical
from elt import days
from lakehouse.demo.schema import transaction
from lakehouse.local.postgres import Postgres

_CLOSE, _CLOSE_REPEATS = ("ours", "copy", "adbc"), 5
_RIVALS = {
    "copy": ("binary `COPY`, thrown away", 1.5),
    "cursor": ("a named cursor", 1 / 2.5),
    "adbc": ("ADBC", 1.2),
    "dlt": ("dlt, with its pyarrow backend", 1),
}
# Each placeholder becomes a string, on the engines whose texts are raw.
_WITH_LITERALS = """
    update query_snapshot s
    set query_text = case type
        when 'MONGODB' then 'shop.orders {"find": "orders", "filter": {"a' || repeat('": "v", "a', 18)
            || '": "' || query_id || '"}}'
        else replace(query_text, '?', '''' || left(query_id, 6) || '''')
    end
    from database_instance i where i.id = s.instance_id and type in ('MSSQL', 'ORACLE', 'MONGODB')"""


def speed(folder: Path, server: Postgres, fleet: Fleet) -> Iterator[Figure]:
    url = _one_day(server, fleet)
    costs = defaultdict(list)
    # The close rivals take turns with us, after a round that warms the caches for all alike.
    for attempt, name in enumerate([*_CLOSE * (1 + _CLOSE_REPEATS), *("cursor", "dlt") * REPEATS]):
        home = Home(folder / f"{name}-{attempt}", {"LAKEHOUSE_SOURCE_URL": url})
        rival = ("-m", "benchmarks.rivals", name, url)
        cost = home.lakehouse("offload") if name == "ours" else home.python(*rival)
        if attempt >= len(_CLOSE):
            costs[name].append(cost)
    for name, (title, limit) in _RIVALS.items():
        ours, theirs = typical(costs["ours"]), typical(costs[name])
        yield Figure("Offload, source day", ours.seconds, title, theirs.seconds, limit=limit)
    objects = list((folder / "ours-0").glob(".lakehouse/storage/raw/**/*.parquet"))
    plain = sum(map(_with_defaults, objects)) / 1e6
    yield Figure("Archive of it", megabytes_in(objects), "pyarrow's defaults, zstd", plain, "MB", 0.7)


def masking(folder: Path, server: Postgres, fleet: Fleet) -> Iterator[Figure]:
    url = _one_day(server, fleet)
    with transaction(url) as cursor:
        cursor.execute(_WITH_LITERALS)
        cursor.execute("commit")
        cursor.execute("vacuum full analyze query_snapshot")
    costs = defaultdict(list)
    for attempt, masks in enumerate(("false", "true") * (1 + _CLOSE_REPEATS)):
        env = {"LAKEHOUSE_SOURCE_URL": url, "LAKEHOUSE_MASK_LITERALS": masks}
        costs[masks].append(Home(folder / f"masking-{attempt}", env).lakehouse("offload"))
    plain, masked = (typical(costs[masks][1:]) for masks in ("false", "true"))
    yield Figure("Masked offload", masked.seconds, "unmasked", plain.seconds, limit=1.2)
    yield Figure("Masked offload's CPU time", masked.cpu_seconds, "unmasked", plain.cpu_seconds, limit=1.2)
    yield Figure("Masked offload's memory", masked.megabytes, "the limit", 500, "MB", 1)


def memory(folder: Path, server: Postgres, fleet: Fleet) -> Iterator[Figure]:
    def peak(name: str, size: Fleet) -> float:
        url = _one_day(server, size)
        return typical(_offload(folder / f"{name}-{n}", url) for n in range(REPEATS)).megabytes

    base = peak("base", fleet)
    larger = {
        "instances": replace(fleet, instances=10 * fleet.instances),
        "rows an instance": replace(fleet, queries=10 * fleet.queries),
    }
    for name, size in larger.items():
        what, found = f"Offload's memory, ten times the {name}", peak(name, size)
        yield Figure(what, found, f"{fleet.instances} instances", base, "MB", 1.3)
        yield Figure(what, found, "the limit", 500, "MB", 1)


def _one_day(server: Postgres, fleet: Fleet) -> str:
    url = new_source(server, fleet)
    fill_source(url, fleet, [days.yesterday()])
    return url


def _offload(folder: Path, url: str) -> Cost:
    return Home(folder, {"LAKEHOUSE_SOURCE_URL": url}).lakehouse("offload")


def _with_defaults(path: Path) -> int:
    """The same rows, in the source's order."""
    sink = pa.BufferOutputStream()
    pq.write_table(
        pq.ParquetFile(path).read().drop_columns("revision").sort_by("id"), sink, compression="zstd"
    )
    return int(sink.tell())
