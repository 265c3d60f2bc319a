"""One fleet of raw rows, seen 12 days before its newest day and on it. An `age` is days before that day."""

from datetime import timedelta
from math import inf

from elt.transform.inputs import Target
from tests.dbt.fleet_cases import Fleet, at

EARLIER = 12
GIB = 2**30


def between(since, until, then, otherwise=1):
    return lambda age: then if until < age <= since else otherwise


class Lives(Fleet):
    """The rows, the registry and the targets as they were at the end of the day of age `now`."""

    def __init__(self, now):
        super().__init__()
        self.now, self.is_later, self.targets = now, now < EARLIER, []
        for add in (
            add_slowdowns,
            add_traffic,
            add_changes,
            add_backups,
            add_capacity,
            add_uptime,
            add_indexes,
        ):
            add(self)
        if self.is_later:
            self.instance("registered twice", since=6)

    def ages(self, first=50, last=0):
        return range(first, max(last, self.now) - 1, -1)

    def counters(self, instance, name, ages, ms=lambda age: 1, calls=lambda age: 4000, query_id=None):
        total_calls = total_ms = 0
        for age in ages:
            for hour in range(0, 24, 4):
                moment = age - (hour - 1) / 24
                total_calls += calls(moment)
                total_ms += calls(moment) * ms(moment)
                row = {"instance_id": instance, "captured_at": at(age, hour), "query_id": query_id or name}
                counters = {"calls": total_calls, "total_time_ms": total_ms, "rows_examined": 0}
                self.add("query_snapshot", **row, **counters, query_text=name)

    def backups(self, instance, ages):
        for age in ages:
            if age >= self.now:
                row = {"instance_id": instance, "started_at": at(age, 3), "backup_type": "FULL"}
                self.add("backup_run", **row, status="SUCCESS")

    def sizes(self, instance, gib):
        for age in self.ages():
            row = {"instance_id": instance, "captured_at": at(age, 6), "object_name": "t"}
            self.add("size_snapshot", **row, data_bytes=int(gib(age) * GIB), index_bytes=0)


def add_slowdowns(fleet):
    one = fleet.instance("queries")
    slow = between(22, -inf, 3)
    fleet.counters(one, "heals", fleet.ages(), between(22, 8, 3))
    fleet.counters(one, "stays", fleet.ages(), between(25, -inf, 3))
    fleet.counters(
        one, "worsens", fleet.ages(), lambda age: between(28, -inf, 3)(age) * between(6, -inf, 2)(age)
    )
    fleet.counters(one, "stops", fleet.ages(last=10), between(31, -inf, 3))
    fleet.counters(one, "rehashed", fleet.ages(last=7), slow, query_id="z")
    fleet.counters(one, "rehashed", fleet.ages(first=6), slow, query_id="a")
    fleet.counters(one, "flips", fleet.ages(), between(13.9, -inf, 5))
    for age in (40, 13):
        fleet.add("plan_snapshot", instance_id=one, captured_at=at(age), query_id="flips", plan_hash=str(age))
    fleet.counters(fleet.instance("queries stop"), "q", fleet.ages(35, 4), slow)
    for name, until in (("all heal", 8), ("all stay", -inf)):
        crowd = fleet.instance(name)
        for number in range(5):
            fleet.counters(crowd, f"q{number}", fleet.ages(35), between(20, until, 3))


def add_traffic(fleet):
    one = fleet.instance("traffic")
    fleet.counters(one, "old", fleet.ages())
    fleet.counters(one, "grows old", fleet.ages(33))
    fleet.counters(one, "withdrawn", fleet.ages(18, 5))
    fleet.counters(one, "calms", fleet.ages(), calls=between(18, 5, 8000, 200))


def add_changes(fleet):
    for name, since, until in (("old change", 35, -inf), ("harm passes", 22, 8)):
        instance = fleet.instance(name)
        fleet.counters(instance, "q", fleet.ages(), between(since, until, 3))
        row = {"instance_id": instance, "captured_at": at(since), "change_kind": "CHANGED"}
        fleet.add("config_param_change", **row, param_name="work_mem", old_value="8", new_value="1")


def add_backups(fleet):
    stopped, later = range(20, 40), fleet.is_later
    fleet.backups(fleet.instance("backed up again"), [*stopped, *range(5)])
    fleet.backups(fleet.instance("ignored"), stopped)
    fleet.targets += [Target("ignored", "ignore", 1, items=("backup",))] * later
    fleet.backups(fleet.instance("allowed more"), stopped)
    fleet.targets += [Target("allowed more", "backup_gap_hours", 1000)] * later
    relaxed = fleet.instance("policy relaxed")
    fleet.backups(relaxed, stopped)
    policy = {"instance_id": relaxed, "type": "FULL", "enabled": True}
    fleet.add("backup_policy_entity", **policy, interval_minutes=60_000 if later else 360)
    fleet.backups(fleet.instance("deleted", is_deleted=later), stopped)
    fleet.backups(fleet.instance("renamed" if later else "to be renamed"), stopped)
    fleet.backups(fleet.instance("joins", cluster_label="new" if later else None), stopped)
    fleet.backups(fleet.instance("node 1", cluster_label="pair"), stopped)
    fleet.backups(fleet.instance("node 2", cluster_label="pair"), [8])
    fleet.backups(fleet.instance("registered twice", is_deleted=later), stopped)


def add_capacity(fleet):
    fleet.sizes(fleet.instance("purged"), between(inf, 8, 120, 40))
    fleet.sizes(fleet.instance("limit raised"), lambda age: 120)
    fleet.sizes(fleet.instance("switched off", collection_enabled=not fleet.is_later), lambda age: 120)
    fleet.sizes(fleet.instance("fills up"), lambda age: 100 - 0.5 * age - 15)
    fleet.targets.append(Target(None, "capacity", 100 * GIB))
    fleet.targets += [Target("limit raised", "capacity", 500 * GIB)] * fleet.is_later


def add_uptime(fleet):
    for name, last in (("outage passes", 0), ("probes stop", 9)):
        instance = fleet.instance(name)
        for age in fleet.ages(45, last):
            for hour in range(24):
                up = not (age == 35 and hour < 10)
                moment = at(age) + timedelta(hours=hour)
                fleet.add("health_sample", instance_id=instance, sampled_at=moment, up=up, ping_millis=1)


def add_indexes(fleet):
    one = fleet.instance("indexes")
    fleet.index(one, "dropped", 0, fleet.ages(80, 6), hours=(6,))
    fleet.index(one, "needed", between(5, -inf, 9, 0), fleet.ages(80), hours=(6,))
