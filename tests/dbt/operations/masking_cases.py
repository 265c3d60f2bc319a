"""The cases for masked texts."""

from tests.dbt.operations.fleet import HOUR, NOW, Fleet, march, times

SECRET = "ann@example.org"
# By instance: its engine, the text of two ids that follow one another, and whether they are one query.
SUCCESSIONS = {
    "raw texts": ("ORACLE", f"select \"Id\" from t where mail = '{SECRET}' -- for Ann", True),
    "stored masked": ("ORACLE", "select a from t where state = ?", False),
    "utility": ("POSTGRESQL", "DO ?", False),
    "digests": ("MYSQL", "select a from t where state = ?", True),
}
PLAN = f"Scan(i_2) n = 42 and mail = '{SECRET}'"


def add_successions(fleet: Fleet):
    for name, (engine, text, _) in SUCCESSIONS.items():
        fleet.register(name, engine)
        for query_id, start, end in (("earlier", march(20), march(26)), ("later", march(26), NOW)):
            for n, at in enumerate(times(start, end, 6 * HOUR)):
                counters = {"calls": 1000 * n, "total_time_ms": 2000 * n, "rows_examined": 0}
                fleet.add("query_snapshot", name, at, query_id=query_id, query_text=text, **counters)
    fleet.add("plan_snapshot", "raw texts", march(27), query_id="later", plan_hash="h", plan_shape=PLAN)
