"""Slowdowns and their look-alikes, from hourly counters to findings."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

from benchmarks.accuracy.stories import History, Query
from elt.transform.inputs import Target
from tests.dbt.rows import Rows, copy_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("query_shifts")]

# It ends on Sunday 31 May.
PAST = History(datetime(2026, 1, 22), days=130)
DAYS = [PAST.start.date() + timedelta(n) for n in range(PAST.days)]
STORIES, SLOW_DISK, SUSPECTS, OFFICE = 1, 2, 3, 4
RELEASED, OLD_PRIMARY, NEW_PRIMARY = 5, 6, 7
OFFICE_HOURS = (PAST.weekdays < 5) & (PAST.hours % 24 >= 9) & (PAST.hours % 24 < 18)
ago, factor = PAST.ago, PAST.factor


def query(name, slower=1.0, calls=1.0, ms=1.0, instance=STORIES, **more):
    """About 10,000 calls an hour, with a daily rhythm and a little noise."""
    rng = np.random.default_rng(list(name.encode()))
    load = 1 + 0.5 * np.cos(2 * np.pi * (PAST.hours - 14) / 24)
    latency = ms * slower * load**0.2 * rng.lognormal(0, 0.05, len(load))
    return Query(instance, name, np.round(10_000 * load * calls), latency, **more)


def since(days):
    return PAST.hours >= ago(days)


def stories():
    nightly = (PAST.hours % 24 == 2) * 1.0
    rush = factor(100, ago(1.2), ago(0.8))
    return [
        query("steady"),
        query("hundredfold", factor(100, ago(14))),
        query("old", factor(3, ago(100.25))),
        query("two days", factor(2, ago(2))),
        query("creep", 1.007 ** (np.maximum(PAST.hours - ago(120), 0) / 24)),
        query("after a bad day", factor(20, ago(24), ago(23)) * factor(1.6, ago(10))),
        query("incident", factor(12, ago(3.3), ago(3.3) + 14)),
        query("fixed", factor(4, ago(7), ago(3))),
        query("fixed after weeks", factor(4, ago(50), ago(3))),
        query("partly fixed", factor(3, ago(50)) * factor(10, ago(50), ago(5))),
        query("twice", factor(2, ago(40)) * factor(2, ago(20))),
        query("relapse", factor(3, ago(70), ago(30)) * factor(3, ago(12))),
        query("faster", factor(0.25, ago(30))),
        query("speed-up lost", factor(0.25, ago(90), ago(20))),
        query("quiet weeks", factor(0.6, ago(50), ago(34))),
        query("flip undone", factor(8, ago(21), ago(20))),
        query("flip undone, then a step", factor(8, ago(21), ago(20)) * factor(2, ago(6))),
        query("flip just fixed", factor(5, ago(12), ago(1.2))),
        query("flip before slow days", np.where(PAST.weekdays < 3, 3, 1)),
        query("flip kept", factor(8, ago(45))),
        query("month end", np.where(PAST.days_left_in_month <= 3, 5, 1)),
        query("sundays", np.where(PAST.weekdays == 6, 5, 1)),
        query("weekends", np.where(PAST.weekdays >= 5, 3, 1)),
        query("weekdays", np.where(PAST.weekdays < 5, 3, 1), calls=PAST.hours >= 24),
        query("cheap", factor(3, ago(7)), calls=0.001, ms=0.001),
        replace(query("nightly", factor(6, ago(7)), ms=1_200_000), calls=nightly),
        query("upgraded", factor(3, ago(9)), renamed=ago(9)),
        query("upgraded well", renamed=ago(9), ms=3000),
        query("upgraded on a Saturday", np.where(PAST.weekdays >= 5, 5, 1), renamed=ago(9)),
        query("retired", factor(3, ago(60)), calls=~since(30)),
        query("newcomer", calls=since(6), ms=1000),
        query("small newcomer", calls=since(6)),
        query("migration", calls=since(4) & ~since(1.5), ms=3000),
        query("office surge", calls=OFFICE_HOURS * factor(50, ago(12))),
        query("surge", calls=factor(50, ago(12))),
        query("rush", calls=rush),
        query("busy month end", calls=np.where(PAST.days_left_in_month <= 3, 50, 1)),
    ]


def slow_disk():
    young = {"calls": since(25), "instance": SLOW_DISK}
    return [query(f"disk {n}", factor(2.5, ago(5.5)), ms=1 + n, **young) for n in range(100)]


def office():
    """It slows down on two Friday evenings, when half of its queries have stopped until Monday."""
    slower = factor(2, ago(30.25)) * factor(2, ago(9.25))
    return [
        query(f"office {n}", slower, calls=since(50) & (OFFICE_HOURS | (n < 3)), instance=OFFICE)
        for n in range(6)
    ]


def with_suspects():
    own = {"instance": SUSPECTS, "calls": since(70)}
    return [
        query("from orders", factor(4, ago(10.5)), rows_per_call=factor(500, ago(10.5)), **own),
        query("under load", factor(2, ago(30.5)), instance=SUSPECTS, calls=since(70) * factor(4, ago(30.5))),
        query("neighbour", factor(2, ago(30.5)), **own),
    ]


def releases_and_a_failover():
    def on(instance, name, calls, **more):
        return query(name, calls=since(25) * calls, instance=instance, **more)

    return [
        on(RELEASED, "before its edit", ~since(6), ms=4),
        on(RELEASED, "edited", since(6), ms=4),
        on(RELEASED, "edited badly", since(6), ms=12),
        on(RELEASED, "sale", factor(3, ago(2)), slower=factor(1.6, ago(2))),
        on(RELEASED, "broken in a sale", factor(3, ago(2)), slower=factor(4, ago(2))),
        on(OLD_PRIMARY, "writes", ~since(6)),
        on(NEW_PRIMARY, "writes", since(6)),
        on(OLD_PRIMARY, "reads", factor(0.01, ago(6))),
        on(NEW_PRIMARY, "reads", 0.01 * factor(100, ago(6))),
        on(OLD_PRIMARY, "reads in a rush", factor(0.01, ago(6))),
        on(NEW_PRIMARY, "reads in a rush", 0.01 * factor(500, ago(6))),
        on(OLD_PRIMARY, "shared reads", factor(0.7, ago(6))),
        on(NEW_PRIMARY, "shared reads", 0.01 * factor(30, ago(6))),
        on(OLD_PRIMARY, "retries", 0.02 * factor(0.01, ago(6))),
        on(NEW_PRIMARY, "retries", 0.01 * factor(100, ago(6))),
        on(OLD_PRIMARY, "loop", 0.02),
        on(NEW_PRIMARY, "loop", 0.02 * factor(50, ago(6))),
    ]


def add_events(rows):
    flips = {"flip undone": 21, "flip undone, then a step": 21, "flip just fixed": 12, "flip kept": 45}
    for name, flipped in (flips | {"flip before slow days": 14}).items():
        for days, plan in ((80, "Index Scan"), (flipped, "Seq Scan")):
            at = PAST.at(ago(days)) + timedelta(minutes=7)
            plan = {"plan_hash": plan, "plan_shape": plan}
            rows.add("plan_snapshot", instance_id=STORIES, query_id=name, captured_at=at, **plan)
    changes = [(SUSPECTS, 10.6, "work_mem"), (SUSPECTS, 12.5, "jit"), (SUSPECTS, 20, "long before")]
    for instance, days, name in [*changes, (OFFICE, 9.75, "work_mem")]:
        row = {"instance_id": instance, "captured_at": PAST.at(ago(days))}
        change = {"old_value": "64MB", "new_value": "4MB", "change_kind": "CHANGED"}
        rows.add("config_param_change", **row, param_name=name, **change)
    for hour in range(ago(13), ago(8), 6):
        row = {"instance_id": SUSPECTS, "captured_at": PAST.at(hour)}
        is_before = hour < ago(10.5)
        for index in ("orders_pkey", "orders_customer_idx")[: 1 + is_before]:
            rows.add("index_usage_snapshot", **row, table_name="orders", index_name=index, scan_count=hour)
        rows.add(
            "size_snapshot", **row, object_name="orders", data_bytes=2 ** (31 - is_before), index_bytes=0
        )


def snapshots(each):
    """The instance with the suspects restarts 30.5 days ago."""
    if each.instance_id != SUSPECTS:
        return [PAST.snapshots(each)]
    return [
        PAST.snapshots(replace(each, calls=each.calls * part), part) for part in (~since(30.5), since(30.5))
    ]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    rows = Rows(dict.fromkeys((STORIES, SLOW_DISK, SUSPECTS, OFFICE), "POSTGRESQL"))
    for instance, engine in rows.engines.items():
        rows.add("database_instance", id=instance, name=f"db{instance}", type=engine, created_at=PAST.start)
    for instance, cluster in ((RELEASED, None), (OLD_PRIMARY, "pair"), (NEW_PRIMARY, "pair")):
        rows.engines[instance] = "MYSQL"
        named = {"name": f"db{instance}", "cluster_label": cluster}
        rows.add("database_instance", id=instance, type="MYSQL", created_at=PAST.start, **named)
    add_events(rows)
    warehouse = rows.archived(tmp_path_factory.mktemp("shifts"))
    queries = [*stories(), *slow_disk(), *office(), *with_suspects(), *releases_and_a_failover()]
    warehouse.add("query_snapshot", pa.concat_tables(part for each in queries for part in snapshots(each)))
    warehouse.build(DAYS)
    return warehouse


@pytest.fixture(scope="module")
def shifts(warehouse):
    found = {}
    for row in warehouse.records("from mart_query_shift order by onset_at"):
        found.setdefault(row["query_id"], []).append(row)
    return found


def findings_of(warehouse, instance):
    return warehouse.records(
        f"from mart_findings where instance_id = {instance} and source_table similar to '.*(query|plan).*'",
    )


def test_the_findings_are_what_is_slower_or_busier_now_and_costs_enough(warehouse):
    slower = ["hundredfold", "old", "two days", "creep", "after a bad day", "nightly", "upgraded again"]
    slower += ["partly fixed", "twice", "relapse", "speed-up lost", "flip undone, then a step"]

    assert sorted((row["query_id"], row["kind"]) for row in findings_of(warehouse, STORIES)) == sorted(
        [(name, "query_regression") for name in slower]
        + [("flip kept", "plan_regression"), ("newcomer", "new_query"), ("surge", "call_surge")]
        + [("office surge", "call_surge")]
    )


def test_a_slowdown_that_is_small_and_costs_little_is_a_notice(warehouse):
    notices = [row["query_id"] for row in findings_of(warehouse, STORIES) if row["severity"] == "notice"]
    assert notices == ["after a bad day"]


def test_an_edit_and_a_few_busy_days_are_findings_only_if_they_add_more_than_that(warehouse):
    assert {(row["query_id"], row["kind"]) for row in findings_of(warehouse, RELEASED)} == {
        ("edited badly", "new_query"),
        ("broken in a sale", "query_regression"),
    }


def test_calls_that_a_failover_moved_are_neither_new_nor_a_surge(warehouse):
    assert findings_of(warehouse, OLD_PRIMARY) == []
    assert sorted((row["query_id"], row["kind"]) for row in findings_of(warehouse, NEW_PRIMARY)) == [
        ("loop", "call_surge"),
        ("retries", "call_surge"),
    ]


# Each shift's onset in days ago, its ratio, and its end.
STEPS = {
    "hundredfold": [(14, 100, None)],
    "old": [(100.25, 3, None)],
    "two days": [(2, 2, None)],
    "after a bad day": [(10, 1.6, None)],
    "fixed": [(7, 4, 3)],
    "fixed after weeks": [(50, 4, 3)],
    "partly fixed": [(50, 30, None), (5, 0.1, None)],
    "twice": [(40, 2, None), (20, 2, None)],
    "relapse": [(70, 3, 30), (12, 3, None)],
    "faster": [(30, 0.25, None)],
    "speed-up lost": [(90, 0.25, 20), (20, 4, None)],
    "quiet weeks": [(50, 0.6, 34)],
    "flip undone": [(21, 8, 20)],
    "flip undone, then a step": [(21, 8, 20), (6, 2, None)],
    "flip just fixed": [(12, 5, 1.2)],
    "cheap": [(7, 3, None)],
    "nightly": [(7 - 2 / 24, 6, None)],
    # A new id's first sample closes no interval.
    "upgraded again": [(9 - 1 / 24, 3, None)],
    "retired": [(60, 3, 30)],
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_is_dated_to_the_hour_and_measured(shifts, name):
    assert [
        (s["shape"], s["onset_at"], s["latency_ratio"], s["ended_at"], s["is_in_force"]) for s in shifts[name]
    ] == [
        ("step", PAST.at(ago(onset)), approx(ratio, rel=0.07), end and PAST.at(ago(end)), end is None)
        for onset, ratio, end in STEPS[name]
    ]


def test_incidents_rhythms_and_traffic_are_no_shifts(shifts):
    own = {name for name, rows in shifts.items() if rows[0]["instance_id"] == STORIES}
    assert own == {*STEPS, "creep", "flip kept"}


def test_a_creep_is_one_shift_from_about_its_start(shifts):
    [creep] = shifts["creep"]
    assert (creep["shape"], creep["is_in_force"]) == ("creep", True)
    assert abs(creep["onset_at"] - PAST.at(ago(120))) < timedelta(days=14)
    assert creep["latency_ratio"] == approx(1.007**120, rel=0.12)


@pytest.mark.parametrize(
    "name", ["hundredfold", "old", "two days", "fixed", "fixed after weeks", "faster", "creep"]
)
def test_the_extra_time_is_what_the_shift_cost_from_its_onset_to_its_end(shifts, name):
    [planted] = (each for each in stories() if each.name == name)
    truth = planted.calls @ (planted.latency_ms - query(name).latency_ms)
    assert shifts[name][0]["extra_time_ms"] == approx(truth, rel=0.1 if name == "creep" else 0.03)


def test_a_partly_fixed_query_is_reported_at_its_latency_now(warehouse, shifts):
    assert shifts["partly fixed"][0]["current_avg_ms"] == approx(3, rel=0.05)
    assert "and is now 3" in shifts["partly fixed"][0]["reason"]


@pytest.mark.parametrize(
    "name", ["flip undone", "flip undone, then a step", "flip just fixed", "flip before slow days"]
)
def test_a_flip_whose_latency_came_back_says_so(warehouse, name):
    [(verdict, is_in_force, reason)] = warehouse.query(
        f"select verdict, is_in_force, reason from mart_plan_regression where query_id = '{name}'"
    )
    assert (verdict, is_in_force) == ("REGRESSED", False)
    assert "has since come back" in reason


def test_a_slow_disk_is_one_finding_that_names_the_worst_queries(warehouse):
    [finding] = findings_of(warehouse, SLOW_DISK)
    assert finding["kind"] == "instance_slowdown"
    assert finding["reason"].startswith("100 queries slowed down together at 2026-05-26 12:00 UTC")
    assert 'the worst are "select disk ? [disk 99]"' in finding["reason"]


def test_queries_that_were_idle_at_the_onset_join_their_instances_slowdown(warehouse, shifts):
    assert sorted((row["kind"], row["subject"]) for row in findings_of(warehouse, OFFICE)) == [
        ("instance_slowdown", "6 queries since 2026-05-01"),
        ("instance_slowdown", "6 queries since 2026-05-22"),
    ]
    assert shifts["office 5"][1]["suspects"].startswith("a config change at 2026-05-22 06:00 UTC")


def test_a_second_slowdown_of_an_instance_is_not_charged_to_the_first(warehouse):
    # From 1 to 2 ms, and from 2 to 4 ms.
    first, second = (
        float(row["evidence"].split(", ")[1].removesuffix(" min more a day"))
        for row in sorted(findings_of(warehouse, OFFICE), key=lambda row: row["subject"])
    )
    assert second / first == approx(2, rel=0.1)


def test_suspects_are_what_happened_near_the_onset_best_first(shifts):
    def suspects(name):
        return shifts[name][0]["suspects"].split("; ")

    assert suspects("from orders") == [
        'a config change at 2026-05-21 10:00 UTC, work_mem from "64MB" to "4MB"',
        "index orders.orders_customer_idx gone from the list after 2026-05-21 06:00 UTC",
        "rows per call up from 1 to 500",
        "growth of table orders from 1 GiB to 2 GiB",
        'a config change at 2026-05-19 12:00 UTC, jit from "64MB" to "4MB"',
    ]
    assert suspects("under load") == [
        "a restart or counter reset at 2026-05-01 12:00 UTC",
        "calls up to 4 times as many",
        "the same shift in 1 other query of the instance",
    ]
    assert suspects("flip kept") == ["a plan flip at 2026-04-17 00:07 UTC, from Index Scan to Seq Scan"]
    assert shifts["upgraded again"][0]["previous_query_id"] == "upgraded"
    assert "a correlation" in shifts["from orders"][0]["reason"]
    assert shifts["old"][0]["suspects"] == ""


def test_the_7_against_30_days_call_no_step_noise(warehouse):
    found = {row["query_id"]: row for row in warehouse.records("from mart_query_regression")}

    assert found["hundredfold"]["is_regression"]
    for name in ("hundredfold", "two days", "after a bad day", "twice"):
        assert "stepped up" in found[name]["reason"]
        assert not any(words in found[name]["reason"] for words in ("anyway", "too little", "no slower"))


def test_days_that_come_late_or_one_by_one_give_the_rows_of_one_build(warehouse, tmp_path):
    def answers(of):
        return [of.query(f"from {mart} order by all") for mart in ("mart_query_shift", "mart_query_traffic")]

    stepwise = copy_of(warehouse, tmp_path)
    stepwise.dbt.warehouse.unlink()
    # The onsets of "old" and "hundredfold", and the furthest days that the step of "faster" looks at.
    late = {DAYS[-101], DAYS[-14], DAYS[-51], DAYS[-17], date(2026, 4, 29)}
    stepwise.build(set(DAYS[:-2]) - late)
    assert answers(stepwise) != answers(warehouse)
    stepwise.build(DAYS[:-1])
    stepwise.build(DAYS)

    assert answers(stepwise) == answers(warehouse)


def test_targets_move_the_least_cost_and_the_least_rise(warehouse, tmp_path):
    changed = copy_of(warehouse, tmp_path)
    changed.build(
        DAYS, [Target("db1", "query_min_extra_seconds", 0), Target(None, "query_regression_pct", 150)]
    )

    found = {row["query_id"] for row in findings_of(changed, STORIES)}
    assert {"cheap", "hundredfold"} <= found
    assert not {"two days", "after a bad day"} & found
