"""One fleet of raw rows for the backup, uptime, collection and noise verdicts. Each instance is one case."""

from datetime import datetime, timedelta

from elt.marks import Mark
from elt.transform.inputs import MaintenanceWindow, Target
from tests.dbt.rows import Rows

# The end of Tuesday 31 March. New York's clocks went forward on Sunday the 8th.
NOW = datetime(2026, 4, 1)
DAYS = 40
# No instance has a row on this day, so it is not published.
HELD = datetime(2026, 2, 25)
GIB = 2**30
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
START = NOW - DAYS * DAY
DATA = ("query_snapshot", "wait_event_snapshot", "size_snapshot", "index_usage_snapshot", "config_snapshot")


def march(day, hour=0, minute=0):
    return datetime(2026, 3, day, hour, minute)


def times(start, end, step):
    return [start + n * step for n in range(-((start - end) // step))]


class Fleet:
    def __init__(self):
        self.rows, self.targets, self.ids, self.marks = Rows(), [], {}, []

    def register(self, name, engine="MYSQL", since=START, **columns):
        self.ids[name] = id_ = len(self.rows.engines) + 1
        self.rows.engines[id_] = engine
        self.rows.add("database_instance", id=id_, name=name, type=engine, created_at=since, **columns)
        return name

    def relabel(self, name, at, **labels):
        [before] = [row for row in self.rows.by_table["database_instance"] if row["name"] == name]
        self.rows.add("database_instance", **before | labels | {"revision": 1, "seen_at": at})

    def mark(self, text, at, **filters):
        self.marks.append(Mark.new(text, at, {name: [value] for name, value in filters.items()}, "ci"))

    def add(self, table, name, at, **columns):
        if at.date() != HELD.date():
            moments = dict.fromkeys(("captured_at", "sampled_at", "started_at"), at)
            self.rows.add(table, instance_id=self.ids[name], **moments, **columns)

    def probe(self, name, down=(), off=(), failing_every=MINUTE, start=START, end=NOW):
        """Hourly, and every minute in the hour on either side of an outage."""
        moments = set(times(start, end, HOUR))
        for since, until in down:
            moments |= {*times(since - HOUR, since, MINUTE), *times(until, until + HOUR, MINUTE)}
        for since, until in down:
            moments = {at for at in moments if not since <= at < until}
            moments |= set(times(since, until, failing_every))
        for at in sorted(moments):
            if start <= at < end and not any(since <= at < until for since, until in off):
                up = not any(since <= at < until for since, until in down)
                self.add("health_sample", name, at, up=up, ping_millis=2 if up else -1)

    def send(self, name, tables=DATA, start=START, end=NOW):
        """A row a day in each table."""
        values = {"query_id": "q", "calls": 1, "total_time_ms": 1, "rows_examined": 1, "change_count": 0}
        values |= {"event_name": "io", "wait_count": 1, "total_ms": 1, "table_name": "t", "index_name": "i"}
        values |= {"object_name": "t", "data_bytes": 1, "index_bytes": 0}
        for at in times(start, end, DAY):
            for table in tables:
                self.add(table, name, at, **values)

    def plan(self, name, *windows):
        items = tuple(MaintenanceWindow(*window) for window in windows)
        self.targets.append(Target(name, "maintenance", len(items), items=items))

    def back_up(self, name, outcomes, kind="FULL", every=DAY, policy=True):
        """Oldest first, up to the newest day. An outcome is bytes, another detail, or None for a failure."""
        if policy:
            minutes = every // MINUTE
            self.rows.add(
                "backup_policy_entity",
                instance_id=self.ids[name],
                type=kind,
                interval_minutes=minutes,
                enabled=True,
            )
        last = NOW - min(every, 22 * HOUR)
        for age, outcome in enumerate(reversed(outcomes)):
            detail = f"/b (7 bytes)/x.gz ({outcome} bytes)" if isinstance(outcome, int) else outcome
            status = "FAILED" if outcome is None else "SUCCESS"
            self.add("backup_run", name, last - age * every, status=status, detail=detail, backup_type=kind)

    def change(self, name, parameter, moments, values):
        for at, old, new in zip(moments, values, values[1:], strict=False):
            self.add(
                "config_param_change",
                name,
                at,
                param_name=parameter,
                old_value=old,
                new_value=new,
                change_kind="CHANGED",
            )

    def run_query(self, name, query, calls, ms_before, ms_after, change_at, until=NOW):
        total = 0
        for n, at in enumerate(times(march(1), NOW, 3 * HOUR)):
            total += calls * (ms_after if change_at < at <= until else ms_before)
            counters = {"calls": calls * (n + 1), "total_time_ms": total, "rows_examined": 0}
            self.add("query_snapshot", name, at, query_id=query, query_text=f"select {query}", **counters)
