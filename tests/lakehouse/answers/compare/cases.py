"""Raw rows for two Tuesday afternoons, sampled every ten minutes. Each instance is one case."""

from datetime import datetime

from tests.dbt.operations.fleet import HOUR, MINUTE, Fleet, march, times

BEFORE, AFTER = 3, 10
HOSTILE = "SELECT <script>alert(x)</script> \x1b[2J [bold]"
LATER = march(AFTER)


def ticks(day, off=(0, 0)):
    """From 11:59 to 17:59, so that an hour's intervals all close in it."""
    every = times(march(day, 11, 59), march(day, 18), 10 * MINUTE)
    return [at for at in every if not off[0] <= at.hour < off[1]]


def count(fleet, name, query, before, after, moments=None, text=None, reset_at=datetime.max):
    """`before` and `after` are calls per ten minutes and ms per call, or None while it is not listed."""
    calls, ms, last = 10_000, 50_000, None
    for at in moments or [*ticks(BEFORE), *ticks(AFTER)]:
        if (pace := after if at >= LATER else before) is None:
            continue
        if at == reset_at:
            calls = ms = 0
        new = pace[0] * ((at - last) // (10 * MINUTE) if last and last.date() == at.date() else 0)
        calls, ms, last = calls + new, ms + new * pace[1], at
        row = {"calls": calls, "total_time_ms": ms, "rows_examined": calls}
        fleet.add("query_snapshot", name, at, query_id=query, query_text=text or f"SELECT {query}", **row)


def orders(fleet):
    name = fleet.register("orders", team_label="shop")
    count(fleet, name, "steady", (100, 1), (100, 1))
    count(fleet, name, "slower", (100, 2), (100, 20), text=HOSTILE)
    count(fleet, name, "busier", (100, 2), (300, 2))
    count(fleet, name, "both", (100, 1), (200, 4))
    count(fleet, name, "new", None, (50, 10))
    count(fleet, name, "stopped", (100, 3), (0, 3))
    count(fleet, name, "evicted", (10, 5), None)
    for day, factor in ((BEFORE, 1), (AFTER, 10)):
        for n, at in enumerate(ticks(day), 100 * factor):
            for event, category, ms in (("row_lock", "lock", 60_000 * factor), ("idle", "idle", 10**7)):
                row = {"event_name": event, "category": category, "wait_count": 100 * n, "total_ms": ms * n}
                fleet.add("wait_event_snapshot", name, at, **row)
        for at in times(march(day), march(day + 1), 6 * HOUR):
            sizes = {"data_bytes": 2**30 * day, "index_bytes": 0, "row_estimate": 1}
            fleet.add("size_snapshot", name, at, object_name="items", **sizes)
            scans = 60 * at.hour if day == BEFORE else 5000
            fleet.add("index_usage_snapshot", name, at, table_name="items", index_name="ix", scan_count=scans)
        fleet.add("config_snapshot", name, march(day, 12), change_count=0)
        fleet.add("plan_snapshot", name, march(day, 14, 20), query_id="slower", plan_hash=f"plan {day}")
        down = [(march(day, 14, 50), march(day, 15, 10))] * (day == AFTER)
        fleet.probe(name, down=down, start=march(day, 12), end=march(day, 18))
    change = {"param_name": "sort_buffer_size", "old_value": "8", "new_value": "1", "change_kind": "CHANGED"}
    fleet.add("config_param_change", name, march(6, 9), **change)


def crowded(fleet):
    """The list holds 100 rows."""
    name = fleet.register("crowded")
    for n in range(98):
        count(fleet, name, f"q{n}", (10, 1), (10, 1))
    count(fleet, name, "left", (10, 1), None)
    count(fleet, name, "leaving", (10, 1), (10, 1), [*ticks(BEFORE), *ticks(AFTER, off=(15, 24))])
    count(fleet, name, "entered", None, (12, 1))
    count(fleet, name, "released", None, (500, 1))


def others(fleet):
    for name, off in (("gap inside", (15, 17)), ("gap at start", (12, 14))):
        moments = [*ticks(BEFORE), *ticks(AFTER, off)]
        count(fleet, fleet.register(name), "q", (100, 2), (100, 2), moments)
    name, missed = fleet.register("short gap"), times(march(AFTER, 13, 49), march(AFTER, 14, 20), 10 * MINUTE)
    moments = [at for at in ticks(BEFORE) + ticks(AFTER) if at not in missed]
    count(fleet, name, "q", (100, 2), (100, 2), moments)
    count(fleet, name, "idle", (0, 0), (0, 0), moments)
    count(fleet, name, "once", None, (0, 0), ticks(AFTER, off=(0, 15)))
    count(fleet, fleet.register("silent", team_label="shop"), "q", (9000, 9), None)
    count(fleet, fleet.register("restarted"), "q", (100, 2), (100, 2), reset_at=march(AFTER, 15, 29))

    count(fleet, fleet.register("moved"), "q", (100, 2), None)
    old = fleet.rows.by_table["database_instance"][-1]
    old["seen_at"] = march(1)
    fleet.rows.by_table["database_instance"].append(
        old | {"revision": 1, "is_deleted": True, "seen_at": march(6)}
    )
    count(fleet, fleet.register("moved", since=march(7), seen_at=march(8)), "q", None, (100, 8))

    # Before, three sessions are seen once an hour until 15:00. Otherwise it is idle, and writes no row.
    name = fleet.register("postgres", "POSTGRESQL")
    count(fleet, name, "q", (100, 2), (100, 2))
    gauge = {"event_name": "transactionid", "category": "Lock", "total_ms": 0}
    for at in (march(BEFORE, hour, 9) for hour in range(12, 15)):
        fleet.add("wait_event_snapshot", name, at, wait_count=3, **gauge)
    for at in ticks(AFTER):
        fleet.add("wait_event_snapshot", name, at, wait_count=4, **gauge)

    # A full profiler: the count stands still while the latency changes.
    name = fleet.register("mongo", "MONGODB")
    for at in [*ticks(BEFORE), *ticks(AFTER)]:
        row = {"calls": 500, "total_time_ms": 500 * (50 if at >= LATER else 10), "rows_examined": 1}
        fleet.add("query_snapshot", name, at, query_id="find", query_text="shop.items find", **row)


def fleet_of_cases():
    fleet = Fleet()
    for add in (orders, crowded, others):
        add(fleet)
    return fleet
