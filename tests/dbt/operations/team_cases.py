"""The cases for marks, titles, teams and months."""

from datetime import datetime

from tests.dbt.operations.fleet import DAY, GIB, HOUR, MINUTE, NOW, START, Fleet, march, times

ONSET = march(18, 12)
FEBRUARY_28 = datetime(2026, 2, 28)


def add_marks(fleet: Fleet):
    def slows_down(name, **labels):
        fleet.run_query(fleet.register(name, **labels), "a", 1000, 10, 30, ONSET)
        return name

    fleet.mark("release 4.2", ONSET - 20 * MINUTE, instance=slows_down("one release"))
    fleet.mark("days before", ONSET - 5 * DAY, instance="one release")
    fleet.mark("days after", ONSET + 2 * DAY, instance="ONE RELEASE")
    slows_down("daily releases", team_label="ships daily")
    for at in times(march(2, 11, 40), NOW, DAY):
        fleet.mark(f"deploy {at.day}", at, team="ships daily")
    fleet.run_query(fleet.register("harmless release", team_label=" renamed "), "a", 1000, 10, 10, ONSET)
    fleet.mark("harmless", ONSET, team="renamed", engine="MYSQL")
    fleet.mark("this morning", NOW + 9 * HOUR, instance="harmless release")
    fleet.mark("other engine", ONSET, team="renamed", engine="ORACLE")
    fleet.mark("nobody's", ONSET, instance="not archived yet")

    fleet.register("moved", team_label="left", environment="moving", seen_at=START)
    fleet.relabel("moved", march(10), team_label="joined")
    fleet.register("stayed", team_label="joined", environment="moving")
    fleet.register("registered later", since=march(25), team_label="joined", environment="moving")
    for team in ("left", "joined"):
        for day in (5, 20):
            fleet.mark(f"{team} {day}", march(day), team=team)


BANNER = "/*****\n * Author: Kim, don't edit /* nested */ --\n *****/\n"
PROCEDURE = (
    f"{BANNER}CREATE PROCEDURE dbo.close_day @day date AS\nBEGIN -- begin\n" + "UPDATE t SET a = 1;" * 9
)
WIDE = "SELECT " + ", ".join(f"o.column_{n}" for n in range(12)) + " FROM orders o"
WIDE_START = "SELECT o.column_0, o.column_1, o.col … "
# Each query's text and its title.
TITLES = {
    "lines": ("-- one\r\n-- it's two\n  SELECT\n\tone", "SELECT one"),
    "mixed": (f"\ufeff;{BANNER}# hash\n// slashes\n/**//*+ hint */ SELECT/* x */two", "SELECT two"),
    "nested": ("/* a /* b */ */ SELECT /* c */ 3 FROM #temp", "SELECT ? FROM #temp"),
    "quoted": ("SELECT '--a /* b */', [c--d] FROM t -- e", "SELECT ?, [c--d] FROM t"),
    "parameters": ("(@p1 int,@p2 nvarchar(50))/* app */SELECT @p1", "SELECT @p1"),
    "cut": ("/******\n  Closes the day\n ======", "/*?"),
    "blank": (" \n", "(no text) [blank]"),
    "no text": (None, "(no text) [no text]"),
    "by id": (f"{WIDE} WHERE o.id = ?", f"{WIDE_START}o WHERE o.id = ?"),
    "by day": (f"{WIDE} WHERE o.day > ?", f"{WIDE_START}o WHERE o.day > ?"),
    "all": (f"{WIDE} LIMIT ?", f"{WIDE_START}orders o LIMIT ?"),
    **{
        id_: (PROCEDURE, f"CREATE PROCEDURE dbo.close_day @day date AS BEGIN UPDATE t… [{id_}]")
        for id_ in (f"0x{n:016X}" for n in range(3))
    },
}


def add_titles(fleet: Fleet):
    name = fleet.register("titles", "MSSQL")
    for query_id, (text, _) in TITLES.items():
        counters = {"calls": 1, "total_time_ms": 1, "rows_examined": 0}
        fleet.add("query_snapshot", name, march(30), query_id=query_id, query_text=text, **counters)


DIGEST, NEGATIVE_ID = "5c" * 32, "-7478669890871991130"


def add_texts(fleet: Fleet):
    """One instance, registered again on 15 March."""
    texts = {
        DIGEST: (9, "SELECT 'straße ΟΔΟΣ E\u0301TÉ' FROM\n   t WHERE a"),
        NEGATIVE_ID: (5, "-- =cmd\nselect '\x1b[2J ``` axb' from T where 0"),
        "percent": (1, "select f('a_b 100%'); --"),
    }
    for start, end in ((march(1), march(15)), (march(15), NOW)):
        fleet.register("texts", "POSTGRESQL", start, team_label="search", is_deleted=end < NOW)
        for n, at in enumerate(times(start, end, 12 * HOUR)):
            for query_id, (ms, text) in texts.items():
                counters = {"calls": n, "total_time_ms": n * ms, "rows_examined": 0}
                fleet.add("query_snapshot", "texts", at, query_id=query_id, query_text=text, **counters)
    fleet.add("plan_snapshot", "texts", march(20), query_id=NEGATIVE_ID, plan_hash="h", plan_shape="Seq Scan")
    fleet.register("no texts", team_label="search")
    for at in (START + DAY, START + DAY + HOUR):
        fleet.add("query_snapshot", "no texts", at, query_id="old", query_text="long ago", **counters)


def add_teams(fleet: Fleet):
    def member(name, team, *down, start=START, end=NOW, **columns):
        fleet.probe(fleet.register(name, since=start, team_label=team, **columns), down, start=start, end=end)
        return name

    def sizes(name, gib, start=START, end=NOW):
        for at in times(start + 12 * HOUR, end, DAY):
            size = {"data_bytes": (gib + (at - START).days) * GIB, "index_bytes": 0}
            fleet.add("size_snapshot", name, at, object_name="t", **size)

    def work(name, ms):
        """A day's time is its number, from 1 to 4, times `ms`."""
        total = 0
        for day in range(1, 5):
            for hour, more in ((1, 0), (2, day)):
                total += more
                counters = {"calls": 1000 * total, "total_time_ms": ms * total, "rows_examined": 0}
                fleet.add("query_snapshot", name, march(day, hour), query_id="shared", **counters)

    over_the_end = (FEBRUARY_28 + 20 * HOUR, march(1, 1))
    sizes(member("primary", "shop", over_the_end, cluster_label="shop"), 100)
    sizes(member("replica", "shop", over_the_end, (march(9), march(9, 0, 30)), cluster_label="shop"), 99)
    sizes(member("deleted", "shop", end=march(11), is_deleted=True), 50, end=march(11))
    sizes(member("joined", "shop", start=march(22)), 500, start=march(22))
    fleet.register("unprobed", team_label="shop")
    work("primary", 1000)
    work("replica", 1000)
    for name, ms in (("schema a", 7000), ("schema b", 7001), ("other server", 7100)):
        work(fleet.register(name, team_label="one host"), ms)
    work(fleet.register("schema c", team_label="its neighbour"), 7000)
