"""The cases. An instance's name says what it shows, and the tests beside this file give the right answer."""

from datetime import timedelta

from elt.transform.inputs import Target
from tests.dbt.operations.fleet import DATA, DAY, GIB, HELD, HOUR, MINUTE, NOW, START, Fleet, march, times
from tests.dbt.operations.masking_cases import add_successions
from tests.dbt.operations.team_cases import add_marks, add_teams, add_texts, add_titles

GOOD = [50 * GIB] * 10
CHANGE = march(18, 12)


def add_uptime(fleet: Fleet):
    def case(name, *down, since=START, **how):
        fleet.probe(fleet.register(name, since=since), down, **{"start": since} | how)
        return name

    def minutes(count, at=NOW - 12 * HOUR):
        return at, at + count * MINUTE

    case("slow probes", (march(20, 10), march(20, 15)), failing_every=timedelta(seconds=90))
    case("very slow probes", (march(20, 10), march(20, 15)), failing_every=25 * MINUTE)
    case("over midnight", (march(20, 22), march(21, 3)), failing_every=7 * MINUTE)
    case("DBTower off", (march(20, 10), march(20, 18)), off=[(march(20, 11), march(20, 17))])
    case("over a held day", (HELD - HOUR, HELD + DAY + HOUR))
    case("still down", (NOW - 2 * HOUR, NOW + HOUR))
    case("down 31 days ago", (march(1), march(2)), failing_every=10 * MINUTE)
    case("down 30 days ago", minutes(217, march(2, 5)))
    case("budget just spent", minutes(216))
    case("over 20% left", minutes(172))
    case("under 20% left", minutes(173))
    case("80% covered", off=[(march(10), march(16))])
    case("under 80%", off=[(march(10), march(17))])
    case("little seen, budget spent", minutes(217), start=march(30))
    case("little seen, all of it bad", minutes(10), start=NOW - 12 * HOUR, end=NOW - 12 * HOUR + 10 * MINUTE)
    case("new", since=march(29, 0, 10))
    case("never probed", end=START)
    case("registered since", since=NOW + 9 * HOUR)
    fleet.targets.append(Target(case("own target", minutes(54)), "uptime_pct", 99.9))
    fleet.probe(fleet.register("again", is_deleted=True), [minutes(300, march(5))], end=march(25))
    case("again", since=march(25))

    # Sunday 02:00 in Seoul is Saturday 17:00 UTC.
    seoul = (7, 120, 180, "Asia/Seoul")
    weekly = [minutes(60, march(day, 17) + MINUTE / 2) for day in (7, 14, 21, 28)]
    fleet.plan(case("in its window", *weekly), seoul)
    fleet.plan(case("around its window", (march(28, 16, 30), march(28, 18, 45))), seoul)
    overlapping = [(1, 23 * 60, 25 * 60, "UTC"), (2, 30, 120, "UTC"), (2, 120, 180, "UTC")]
    fleet.plan(case("windows over midnight", (march(30, 23), march(31, 4))), *overlapping)
    fleet.plan(case("clock change", (march(8, 6), march(8, 9))), (7, 60, 240, "America/New_York"))
    case("restarting", (NOW - 5 * MINUTE, NOW + HOUR))
    fleet.plan(case("down as planned", (NOW - HOUR, NOW + HOUR)), (2, 23 * 60, 25 * 60, "UTC"))


def add_collection(fleet: Fleet):
    def case(name, engine="MYSQL", stopped=(), at=START, since=START, columns=None, **probes):
        fleet.probe(fleet.register(name, engine, since, **columns or {}), start=since, **probes)
        fleet.send(name, [table for table in DATA if table not in stopped], since)
        fleet.send(name, stopped, since, at)

    queries = ["query_snapshot"]
    case("sends all")
    case("no queries for nine days", stopped=queries, at=march(23))
    case("no queries since February", "POSTGRESQL", queries, START + DAY)
    case("no queries for a day", stopped=queries, at=march(31))
    case("no sizes or settings", stopped=["size_snapshot", "config_snapshot"], at=march(28))
    case("never any queries", "MONGODB", queries)
    case("no queries or sizes", stopped=[*queries, "size_snapshot"], at=march(23))
    case("no probes", end=march(28))
    case("idle PostgreSQL", "POSTGRESQL", ["wait_event_snapshot"], march(10))
    case("Oracle", "ORACLE", ["index_usage_snapshot"])
    case("down for days", stopped=DATA, at=march(28), down=[(march(28), NOW)], failing_every=HOUR)
    case("switched off", stopped=DATA, at=march(20), columns={"collection_enabled": False})
    case("hours old", stopped=DATA, since=NOW - 3 * HOUR)
    case("back since yesterday", stopped=queries, at=march(25))
    fleet.send("back since yesterday", queries, march(31))
    case("silence ignored", stopped=queries, at=march(23))
    fleet.targets.append(Target("silence ignored", "ignore", 1, items=("collection",)))
    for name in ("sends all", "idle PostgreSQL", "Oracle", "back since yesterday", "silence ignored"):
        fleet.back_up(name, GOOD)


def add_backups(fleet: Fleet):
    def case(name, outcomes=None, cluster=None, since=START, engine="MYSQL", **how):
        fleet.register(name, engine, since, cluster_label=cluster)
        if outcomes is not None:
            fleet.back_up(name, outcomes, **how)
        return name

    def sizes(name, gib_after, rows_after):
        for at in times(march(15, 12), NOW, DAY):
            gib, rows = (80, 1000) if at < march(28) else (gib_after, rows_after)
            size = {"data_bytes": gib * GIB, "index_bytes": 0, "row_estimate": rows}
            fleet.add("size_snapshot", name, at, object_name="t", **size)

    case("outside.backups")
    fleet.add("backup_run", case("ran once"), march(1), status="SUCCESS")
    case("policy, no run", [])
    case("first not due", [], since=NOW - 5 * HOUR)
    case("late", [*GOOD, None, None, None])
    case("a-primary", cluster="a")
    case("a-replica", GOOD, "a")
    case("a-other-engine", cluster="a", engine="ORACLE")
    case("b-primary", cluster="b")
    case("b-replica", [*GOOD, None, None], "b")
    case("c-1", cluster="c 1")
    case("c-2", cluster="c 1")
    case("d-failing", [*GOOD, None, None, None], "d")
    case("d-smaller", [GIB] * 10, "d")
    for name in ("b-primary", "a-primary"):
        fleet.probe(name)
        fleet.send(name)

    case("empty once", [*GOOD, 0], every=HOUR * 12)
    fleet.targets.append(Target("empty once", "backup_gap_hours", 36))
    case("empty for days", [*GOOD, 20, 20, 20])
    case("a tenth", [*GOOD, *[5 * GIB] * 3])
    case("a tenth for weeks", [*GOOD[:4], *[5 * GIB] * 20])
    case("a few KiB", [*GOOD, 4096])
    case("a tenth for 32 days", [*GOOD[:4], *[5 * GIB] * 32])
    case("a few MiB for 32 days", [*GOOD[:4], *[2**22] * 32])
    case("second one small", [50 * GIB, 5 * GIB])
    sizes(case("only ever a header", [812] * 10), 80, 1000)
    sizes(case("nothing to back up", [812] * 3), 0, 0)
    case("failed, then empty", [*GOOD, None, None, 0])
    case("e-outside", cluster="e", engine="MSSQL")
    case("e-run", GOOD, "e")
    case("small once", [*GOOD, GIB, 50 * GIB])
    case("a third smaller", [*GOOD, 33 * GIB])
    case("no bytes given", [*GOOD, GIB, "done"])
    fleet.back_up(case("two types", GOOD, kind="PHYSICAL"), [GIB] * 3)
    sizes(case("really shrank", [*GOOD, *[5 * GIB] * 3]), 8, 1000)
    sizes(case("rows deleted", [*GOOD, *[5 * GIB] * 3]), 80, 100)
    sizes(case("shrank less", [*GOOD, *[5 * GIB] * 3]), 70, 900)
    fleet.back_up(case("quiet logs", GOOD), [*GOOD, 900, 0, 0], "LOG", HOUR)
    fleet.back_up(case("empty logs", GOOD), [*GOOD, *[0] * 30], "LOG", HOUR)
    for name in ("one log missed", "one log missed, own target"):
        fleet.back_up(case(name, GOOD), [*GOOD, None], "LOG", HOUR)
    fleet.targets.append(Target(name, "log_backup_gap_hours", 1.5))
    fleet.back_up(case("late logs", GOOD), [*GOOD, *[None] * 30], "LOG", HOUR)

    case("just recovered", [*GOOD, None, None, None, None, 50 * GIB])
    case("two nights lost", [*GOOD, None, None, 50 * GIB])
    case("recovered this morning", [*GOOD, *[None] * 18, *GOOD[:3]], every=6 * HOUR)
    for name in ("logs failed for an hour", "logs failed while down"):
        fleet.back_up(case(name, GOOD), [*GOOD, *[None] * 4, *GOOD[:4]], "LOG", 15 * MINUTE)
    fleet.probe(name, [(NOW - 2 * HOUR, NOW - HOUR)])
    case("failed once", [*GOOD, None, 50 * GIB])
    case("recovered for good", [*GOOD, None, None, None, *GOOD[:3]])
    fleet.back_up(
        case("two retries", [], policy=True), [50 * GIB, None, None, 50 * GIB], every=HOUR, policy=False
    )


# Engine: the idle waits, and then one that is not.
WAITS = {
    "POSTGRESQL": [
        *[
            ("WalSenderMain", "Activity"),
            ("WalSenderWaitForWAL", "Client"),
            ("WalSenderWaitForWal", "Client"),
        ],
        *[("VacuumDelay", "Timeout"), ("CPU (대기 아님)", "CPU")],
    ],
    "MYSQL": [
        *[("idle", None), ("wait/synch/cond/mysqlx/scheduler_dynamic_worker_pending", "synch")],
        ("wait/synch/cond/sql/MDL_context::COND_wait_status", "synch"),
    ],
    "MSSQL": [("SOS_WORK_DISPATCHER", "Other"), ("LAZYWRITER_SLEEP", "Other"), ("HADR_SYNC_COMMIT", "Other")],
    "ORACLE": [
        ("class slave wait", "Idle"),
        ("SQL*Net message from client", None),
        ("log file sync", "Commit"),
    ],
    "MONGODB": [
        ("read.available", "TICKET(잔여)"),
        ("globalLock.currentQueue.readers", "QUEUE(현재 대기 수)"),
    ],
}


def add_waits(fleet: Fleet):
    for engine, events in WAITS.items():
        name = fleet.register(f"waits {engine}", engine)
        for tick, at in enumerate(times(NOW - HOUR, NOW, 5 * MINUTE), 1):
            for event, category in events:
                count = tick * (1 if event == events[-1][0] else 300)
                amounts = {"wait_count": count, "total_ms": count}
                fleet.add("wait_event_snapshot", name, at, event_name=event, category=category, **amounts)


def add_config(fleet: Fleet):
    name = fleet.register("settings")
    for at in times(march(10), NOW, HOUR):
        fleet.add("config_snapshot", name, at, change_count=0)
    days = times(march(16), NOW, DAY)
    office = [day + hour * HOUR for day in days if day.weekday() < 5 for hour in range(9, 17)]
    positions = [f"3e11fa47-71ca-11e1-9e33-c80aa9429562:1-{90_001 + 7_918 * n}" for n in range(200)]
    fleet.change(name, "gtid_executed", office[:1], positions)
    fleet.change(name, "office_hours", office, [str(n) for n in range(200)])
    fleet.change(name, "once_a_day", days[-5:], positions)
    fleet.change(name, "nightly_plan", times(march(16), NOW, 12 * HOUR), ["day", "night"] * 20)
    fleet.change(name, "tuned_every_day", days[:13], [str(4096 * n) for n in range(1, 15)])
    fleet.change(name, "plan_overridden", times(march(16), NOW, 12 * HOUR), [*["2", "8"] * 10, "0"])
    fleet.change(name, "tuned_in_a_day", office[:6], [str(65536 * n) for n in range(1, 9)])
    fleet.change(name, "tuned_for_a_week", days[:7], [str(10_000 * n) for n in range(1, 9)])

    for name, latencies in {
        "all slower": {"a": (10, 20), "b": (10, 40), "unhurt": (10, 10)},
        "one slower": {"a": (100, 100), "b": (100, 100), "c": (5, 15)},
        "38% faster": {"a": (100, 62)},
        "no different": {"a": (100, 95)},
    }.items():
        fleet.change(fleet.register(name), "work_mem", [CHANGE], ["64MB", "4MB"])
        for query, (before, after) in latencies.items():
            fleet.run_query(name, query, 1000, before, after, CHANGE)
    for name, until in {"a sale": CHANGE + 4 * DAY, "slower after a restart": NOW}.items():
        fleet.change(fleet.register(name), "wal_keep_size", [CHANGE], ["1GB", "2GB"])
        fleet.run_query(name, "a", 1000, 10, 30, CHANGE + 2 * DAY, until)
    fleet.run_query("all slower", "incident", 10, 10, 90, CHANGE + 5 * DAY, CHANGE + 6 * DAY)
    fleet.change("all slower", "zone_size", [CHANGE], ["1", "2"])
    fleet.change("all slower", "days_earlier", [CHANGE - 3 * DAY], ["1", "2"])
    fleet.change("all slower", "attempted_fix", [CHANGE + 2 * DAY], ["1", "2"])


def whole_fleet():
    fleet = Fleet()
    for add in (
        add_uptime,
        add_collection,
        add_backups,
        add_waits,
        add_config,
        add_marks,
        add_titles,
        add_texts,
        add_successions,
        add_teams,
    ):
        add(fleet)
    return fleet
