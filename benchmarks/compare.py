"""`lakehouse compare` against a scan, on generated facts: building a year of them would take hours."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from pathlib import Path

from duckdb import DuckDBPyConnection

from benchmarks.measuring import REPEATS, Cost, Figure, Home, typical
from elt import days
from elt.clock import ago
from elt.transform.dbt_runner import run_dbt
from elt.transform.models import published_models
from publish import tables
from publish.lock import locked
from publish.pipeline_tables import PUBLISHED_DAYS

_NOISE = "hash(instance_id, n, hour) % 1000"
# Each fact's rows for an instance and day: how many keys, in how many hours, and the other columns.
_FACTS = {
    "fct_query_hourly": (
        100,
        24,
        f"md5(instance_id || '/' || n) as query_id, hour, 1000 + {_NOISE} as delta_calls, "
        "delta_calls * (1 + n) / 7 as delta_total_time_ms, 20 * delta_calls as delta_rows_examined, "
        "delta_total_time_ms / delta_calls as avg_latency_ms, delta_calls as latency_calls, "
        "delta_total_time_ms as latency_time_ms, 3600 as observed_seconds, false as is_lower_bound, "
        "false as has_restart, false as has_failover",
    ),
    "fct_wait_event_hourly": (
        50,
        24,
        "'wait ' || n as event_name, 'io' as category, hour, false as is_gauge, "
        f"1000 + {_NOISE} as delta_count, delta_count / 3 as delta_ms, 12 as samples, "
        "3600 as observed_seconds, false as is_lower_bound, false as is_idle, event_name as event_label, "
        "category as category_label",
    ),
    "fct_uptime_hourly": (1, 24, "hour, 60 as samples, 3600 as observed_seconds, 0 as down_seconds"),
    "fct_size_daily": (
        200,
        1,
        "'table ' || n as object_name, 1e6 * n as total_bytes",
    ),
    "fct_index_daily": (
        300,
        1,
        f"'table ' || n // 3 as table_name, 'index ' || n as index_name, {_NOISE} as delta_scans, "
        "86400 as observed_seconds",
    ),
    "fct_coverage_daily": (
        3,
        1,
        "['config', 'size', 'index_usage'][n + 1] || '_snapshot' as table_name, "
        "4 as archived_rows, 4 as samples",
    ),
}
# Every day is a copy of the first, but for these columns.
_VARYING = {
    "fct_size_daily": "total_bytes + dayofyear($day) as total_bytes, $day as captured_at,",
}


def figures(folder: Path, instances: int, length: int) -> Iterator[Figure]:
    home = Home(folder, {})
    fill(home, instances, days.between(ago(length), ago(1)))
    yield from measure(home, instances // 2, length)


def fill(home: Home, instances: int, span: list[date]) -> None:
    settings = home.settings
    run_dbt(settings.dbt, ["parse"])
    fleet = f"range({instances}) as fleet (instance_id)"

    def create(con: DuckDBPyConnection) -> None:
        con.begin()
        for table in (*published_models(settings.dbt), PUBLISHED_DAYS):
            tables.create(con, table)
        tables.insert_rows(con, PUBLISHED_DAYS, [{"dt": day} for day in span])
        con.execute(
            "insert into dim_instance by name select instance_id, instance_id as latest_instance_id, "
            f"'db-' || instance_id as instance_name, 'MYSQL' as engine, false as is_retired from {fleet}; "
            "insert into dim_query by name select instance_id, md5(instance_id || '/' || n) as query_id, "
            f"'SELECT ' || n as title, date '{span[0]}' as first_seen_dt from {fleet}, range(100) as keys (n)"
        )
        con.execute(
            "insert into fct_restart by name select instance_id, dt, dt + interval 3 hour as hour_at, "
            f"false as is_failover from {fleet}, {PUBLISHED_DAYS.name} "
            "where dayofyear(dt) % 90 = instance_id % 90"
        )
        con.commit()
        for fact, (keys, hours, columns) in _FACTS.items():
            # Sorted by instance, which is the order in which a scan of one instance is fastest.
            con.execute(
                f"create or replace temporary table one_day as from {fact} limit 0; "
                f"insert into one_day by name select instance_id, {columns} from ("
                f"select range // {keys * hours} as instance_id, range // {hours} % {keys} as n, "
                f"range % {hours} as hour from range({keys * hours * instances}))"
            )
            varying = _VARYING.get(fact, "")
            for _, month in groupby(span, lambda day: day.month):
                copies = (
                    f"select * replace ({varying} $day as dt) from one_day".replace("$day", f"date '{day}'")
                    for day in month
                )
                con.execute(f"insert into {fact} {' union all '.join(copies)}")

    with locked(settings.lake) as writer:
        writer.write(create)


def measure(home: Home, instance: int, length: int) -> Iterator[Figure]:
    """Whole commands, less a command that only opens the lake. They take turns."""
    compare, half = ("compare", "--instance", f"db-{instance}"), length // 2
    hourly = [fact for fact in _FACTS if fact.endswith("_hourly")]
    scans = [f"(select max(columns(*)) from {fact} where instance_id = {instance})" for fact in hourly]
    commands = {
        "start-up": ("sql", "select 1"),
        "scan": ("sql", "from " + ", ".join(scans)),
        "query scan": ("sql", scans[0]),
        "two hours, a week apart": (*compare, "--after", f"{ago(1)}T14:00..16:00"),
        "the first day and the last": (*compare, "--before", ago(length), "--after", ago(1)),
        "both halves of the history": (
            *(*compare, "--before", f"{ago(length)}..{ago(half + 1)}"),
            *("--after", f"{ago(half)}..{ago(1)}"),
        ),
    }
    rounds: list[dict[str, Cost]] = [
        {name: home.lakehouse(*args) for name, args in commands.items()} for _ in range(REPEATS)
    ]
    costs = {name: typical(each[name] for each in rounds) for name in commands}
    start, scan, query_scan = (costs.pop(name) for name in ("start-up", "scan", "query scan"))
    for clock, label in (("seconds", ""), ("cpu_seconds", ", CPU time")):
        *spent, all_facts, queries = (
            getattr(cost, clock) - getattr(start, clock) for cost in (*costs.values(), scan, query_scan)
        )
        for name, seconds in zip(costs, spent, strict=True):
            yield Figure(f"Compare, {name}{label}", seconds, "a scan of its hourly facts", all_facts, limit=2)
        yield Figure(f"Compare, two hours{label}", spent[0], "a scan of its `fct_query_hourly`", queries)
