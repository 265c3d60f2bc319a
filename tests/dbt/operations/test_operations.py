"""Backups, uptime, collection and noise, from raw rows. All cases share one build."""

import re
from datetime import date

import pytest

from tests.dbt.operations.cases import WAITS
from tests.dbt.operations.fleet import DAY, HELD, HOUR, MINUTE, NOW, march

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("operations")]

ALL_CLEAR = "No verdict calls for attention."


def findings(read, name, kind, columns="severity, status, since_dt"):
    return read(name, "mart_findings", columns, f"and kind = '{kind}'")


def day(number, month=3):
    return date(2026, month, number)


# Status, budget left, minutes down, minutes planned, expected hours, coverage. 30 days allow 216 minutes.
UPTIME = {
    "slow probes": ("breach", -38.8889, 300, 0, 720, 100),
    "very slow probes": ("breach", -38.8889, 300, 0, 720, 100),
    "over midnight": ("breach", -38.8889, 300, 0, 720, 100),
    "again": ("breach", -38.8889, 300, 0, 720, 100),
    "DBTower off": ("meets", 43.9776, 120, 0, 720, 99.17),
    "down 31 days ago": ("meets", 100, 0, 0, 720, 100),
    "down 30 days ago": ("breach", -0.463, 217, 0, 720, 100),
    "budget just spent": ("at_risk", 0, 216, 0, 720, 100),
    "over 20% left": ("meets", 20.3704, 172, 0, 720, 100),
    "under 20% left": ("at_risk", 19.9074, 173, 0, 720, 100),
    "80% covered": ("meets", 100, 0, 0, 720, 80),
    "under 80%": ("insufficient_coverage", None, 0, 0, 720, 76.67),
    "no probes": ("insufficient_coverage", None, 0, 0, 720, 86.67),
    "little seen, budget spent": ("breach", -0.463, 217, 0, 720, 6.67),
    "little seen, all of it bad": ("insufficient_coverage", None, 10, 0, 720, 0.02),
    "new": ("meets", 100, 0, 0, 72, 100),
    "never probed": ("insufficient_coverage", None, None, None, 720, 0),
    "registered since": ("insufficient_coverage", None, None, None, 0, None),
    "own target": ("breach", -25, 54, 0, 720, 100),
    "in its window": ("meets", 100, 0, 240, 720, 100),
    "around its window": ("meets", 65.2778, 75, 60, 720, 100),
}


@pytest.mark.parametrize("name", UPTIME)
def test_uptime_is_by_the_clock_over_exactly_30_days(read, name):
    columns = (
        "slo_status, error_budget_remaining_pct, downtime_minutes, planned_downtime_minutes, "
        "expected_hours, coverage_pct"
    )
    assert read(name, "mart_uptime_slo", columns) == [UPTIME[name]]


def test_days_and_weeks_are_by_the_clock_too_and_pings_are_of_successful_probes(read):
    assert read(
        "over midnight", "fct_uptime_daily", "dt, round(uptime_pct, 3)", "and down_samples > 0 order by dt"
    ) == [
        (day(20), 91.667),
        (day(21), 87.5),
    ]
    assert read("slow probes", "mart_uptime_slo", "worst_day_uptime_pct, avg_ping_ms") == [(79.166667, 2)]
    assert read("in its window", "mart_uptime_slo", "window_uptime_pct, worst_day_uptime_pct") == [(100, 100)]
    # One unplanned hour since Monday.
    assert read("windows over midnight", "mart_weekly_ops_report", "this_week_uptime_pct") == [(97.916667,)]
    assert read("switched off", "mart_uptime_slo", "*") == []


OUTAGES = {
    "slow probes": [(march(20, 10), march(20, 15), False, "recovered")],
    "over midnight": [(march(20, 22), march(21, 3), False, "recovered")],
    "down 31 days ago": [(march(1), march(2), False, "recovered")],
    "still down": [(NOW - 2 * HOUR, NOW, False, "ongoing")],
    "DBTower off": [
        (march(20, 10), march(20, 11), False, "unknown"),
        (march(20, 17), march(20, 18), False, "recovered"),
    ],
    "over a held day": [
        (HELD - HOUR, HELD, False, "unknown"),
        (HELD + DAY, HELD + DAY + HOUR, False, "recovered"),
    ],
    "in its window": [
        (march(n, 17) + MINUTE / 2, march(n, 18) + MINUTE / 2, True, "recovered") for n in (7, 14, 21, 28)
    ],
    "around its window": [
        (march(28, 16, 30), march(28, 17), False, "recovered"),
        (march(28, 17), march(28, 18), True, "recovered"),
        (march(28, 18), march(28, 18, 45), False, "recovered"),
    ],
    "windows over midnight": [
        (march(30, 23), march(31, 3), True, "recovered"),
        (march(31, 3), march(31, 4), False, "recovered"),
    ],
    # 01:00 to 04:00 in New York lasts two hours on that night.
    "clock change": [
        (march(8, 6), march(8, 8), True, "recovered"),
        (march(8, 8), march(8, 9), False, "recovered"),
    ],
    "80% covered": [],
}


@pytest.mark.parametrize("name", OUTAGES)
def test_an_outage_is_cut_only_at_planned_windows_and_where_nothing_is_known(read, name):
    assert (
        read(name, "fct_outage", "started_at, ended_at, is_planned, outcome", "order by 1") == OUTAGES[name]
    )


AVAILABILITY = {
    "over midnight": [("critical", "breach", day(21))],
    "under 20% left": [("warning", "at_risk", day(31))],
    "under 80%": [("notice", "insufficient_coverage", day(10))],
    "still down": [("warning", "down", day(31))],
    "restarting": [],
    "down as planned": [],
    "in its window": [],
    "no probes": [],
}


@pytest.mark.parametrize("name", AVAILABILITY)
def test_an_availability_finding_says_since_when(read, name):
    assert findings(read, name, "availability") == AVAILABILITY[name]


SILENCES = {
    "no queries for nine days": [("warning", "No queries", "stopped", day(23))],
    "no queries since February": [("warning", "No queries", "stopped", day(21, 2))],
    "no queries for a day": [("notice", "No queries", "stopped", day(31))],
    "no sizes or settings": [("warning", "No sizes, settings", "stopped", day(28))],
    "no probes": [("warning", "No health probes", "stopped", day(28))],
    "never any queries": [("notice", "No queries", "never_sent", day(20, 2))],
    **dict.fromkeys(["sends all", "idle PostgreSQL", "Oracle", "down for days", "switched off"], ()),
    **dict.fromkeys(["hours old", "back since yesterday", "silence ignored"], ()),
}


@pytest.mark.parametrize("name", SILENCES)
def test_silence_is_a_finding_unless_it_is_normal(read, name):
    assert findings(read, name, "collection", "severity, subject, status, since_dt") == list(SILENCES[name])


def test_the_weekly_report_gives_an_all_clear_only_on_what_was_observed(read):
    def report(name):
        return read(name, "mart_weekly_ops_report", "findings, unobserved, reason")[0]

    for name in ("sends all", "idle PostgreSQL", "Oracle", "a-primary"):
        assert report(name) == (0, None, ALL_CLEAR), name
    for name in ("back since yesterday", "silence ignored"):
        assert report(name)[:2] == (0, "queries") and "not observed: queries" in report(name)[2], name
    assert report("b-primary") == (0, None, "No finding of its own, but its cluster has one about backups.")
    assert read("down for days", "mart_collection", "status", "and table_name = 'query_snapshot'") == [
        ("unknown",)
    ]


# rpo_status, and the finding's severity, status and first day.
BACKUPS = {
    "outside.backups": ("no_backup_observed", "notice", "no_backup_observed", day(21, 2)),
    "policy, no run": ("no_backup_observed", "critical", "no_backup_observed", day(21, 2)),
    "ran once": ("breach", "critical", "breach", day(2)),
    "first not due": ("no_backup_observed",),
    "late": ("breach", "critical", "breach", day(29)),
    "a-primary": ("ok",),
    "a-replica": ("ok",),
    "a-other-engine": ("no_backup_observed", "notice", "no_backup_observed", day(21, 2)),
    "b-primary": ("breach",),
    "b-replica": ("breach", "critical", "breach", day(30)),
    "c-1": ("no_backup_observed", "notice", "no_backup_observed", day(21, 2)),
    "c-2": ("no_backup_observed",),
    "d-failing": ("ok",),
    "d-smaller": ("ok",),
    "empty once": ("ok", "warning", "empty", day(31)),
    "empty for days": ("breach", "critical", "breach", day(29)),
    "a tenth": ("ok", "warning", "small", day(29)),
    "a tenth for weeks": ("ok", "warning", "small", day(12)),
    "a few KiB": ("ok", "critical", "small", day(31)),
    "a tenth for 32 days": ("ok",),
    "a few MiB for 32 days": ("ok", "critical", "small", day(28, 2)),
    "second one small": ("ok", "warning", "small", day(31)),
    "only ever a header": ("ok", "critical", "small", day(22)),
    "nothing to back up": ("ok",),
    "shrank less": ("ok", "warning", "small", day(29)),
    **dict.fromkeys(["small once", "a third smaller", "no bytes given", "two types"], ("ok",)),
    **dict.fromkeys(["really shrank", "rows deleted", "quiet logs"], ("ok",)),
    "empty logs": ("ok", "warning", "empty", day(30)),
    "one log missed": ("breach", "notice", "breach", day(31)),
    "one log missed, own target": ("breach", "warning", "breach", day(31)),
    "late logs": ("breach", "warning", "breach", day(30)),
    "just recovered": ("ok", "warning", "failures", day(27)),
    "recovered this morning": ("ok", "warning", "failures", day(26)),
    "logs failed for an hour": ("ok", "warning", "failures", day(31)),
    "logs failed while down": ("ok",),
    "two nights lost": ("ok", "warning", "failures", day(29)),
    **dict.fromkeys(["failed once", "recovered for good", "two retries"], ("ok",)),
}


@pytest.mark.parametrize("name", BACKUPS)
def test_a_cluster_has_one_backup_verdict_and_at_most_one_finding(read, name):
    [verdict] = read(name, "mart_backup_rpo", "rpo_status")
    assert sum(findings(read, name, "backup"), verdict) == BACKUPS[name]


@pytest.mark.parametrize(
    ("name", "kind", "column", "words"),
    [
        ("outside.backups", "backup", "action", 'ignore = ["backup"] under [instances."outside.backups"]'),
        ("ran once", "backup", "action", 'If another tool backs it up, put ignore = ["backup"]'),
        ("c-1", "backup", "action", 'ignore = ["backup"] under [clusters."c 1"]'),
        ("b-replica", "backup", "reason", "of cluster b, taken on b-replica at 2026-03-29 02:00 UTC"),
        ("late", "backup", "reason", "since 2026-03-29 14:00 UTC"),
        ("empty for days", "backup", "reason", "empty (20 bytes) since 2026-03-29 02:00 UTC"),
        ("a tenth", "backup", "reason", "5 GiB against a usual 50 GiB"),
        ("just recovered", "backup", "reason", "Full backups failed 4 times in a row"),
        ("only ever a header", "backup", "reason", "812 bytes for tables of 80 GiB"),
        ("empty for days", "backup", "action", "Copy the earlier backups"),
        ("failed, then empty", "backup", "reason", "since 2026-03-29 14:00 UTC."),
        ("e-outside", "backup", "action", "under [instances.e-outside]"),
        ("no queries or sizes", "collection", "reason", "It has sent no queries, sizes for 9 days"),
        ("down for days", "availability", "reason", "still down, since 2026-03-28 00:00 UTC"),
        ("no queries for nine days", "collection", "reason", "no queries for 9 days, the last on 2026-03-22"),
        ("all slower", "config_impact", "reason", 'work_mem changed from "64MB" to "4MB"'),
        ("all slower", "config_impact", "reason", 'zone_size from "1" to "2"'),
        (
            "all slower",
            "config_impact",
            "reason",
            '(id b, 10 ms to 40 ms), "select a" (id a, 10 ms to 20 ms);',
        ),
        ("one slower", "config_impact", "reason", 'are "select c" (id c, 5 ms to 15 ms);'),
    ],
)
def test_a_finding_gives_its_evidence(read, name, kind, column, words):
    [(text,)] = findings(read, name, kind, column)
    assert words in text


@pytest.mark.parametrize("engine", WAITS)
def test_idle_waits_are_left_out_of_the_ranking_and_its_shares(read, engine):
    name, busy = f"waits {engine}", WAITS[engine][-1]
    assert read(name, "mart_wait_top", "event_name, category, share_pct") == [(*busy, 100)]
    assert read(name, "mart_weekly_ops_report", "top_wait_event") == [busy[:1]]


def test_korean_names_have_english_labels(read):
    assert read("waits POSTGRESQL", "mart_wait_top", "event_label") == [("CPU (not waiting)",)]
    assert read("waits POSTGRESQL", "mart_weekly_ops_report", "top_wait_label") == [("CPU (not waiting)",)]
    assert read("waits MONGODB", "mart_wait_top", "category_label") == [("Queue (waiting now)",)]


def test_what_changes_by_itself_is_noise_and_an_operators_tuning_is_not(read):
    assert set(read("settings", "mart_config_change", "param_name, is_noise")) == {
        *((name, True) for name in ("gtid_executed", "office_hours", "once_a_day", "nightly_plan")),
        *((name, False) for name in ("tuned_in_a_day", "tuned_for_a_week", "tuned_every_day")),
        *(("plan_overridden", is_noise) for is_noise in (True, False)),
    }
    overriding = "and param_name = 'plan_overridden' and not is_noise"
    assert read("settings", "mart_config_change", "new_value", overriding) == [("0",)]


def test_a_change_is_not_blamed_for_a_slowdown_that_began_before_it_or_at_a_later_one(read):
    assert findings(read, "all slower", "config_impact", "subject") == [("work_mem and 1 more",)]
    reasons = dict(read("all slower", "mart_config_impact", "change_key, reason"))
    assert reasons["attempted_fix"].endswith("before this change.")
    assert reasons["days_earlier"].endswith("after a later change.")


@pytest.mark.parametrize(
    ("name", "correlation"), [("38% faster", "followed_by_latency_fall"), ("no different", "no_signal")]
)
def test_a_fall_in_latency_is_named_and_is_no_finding(read, name, correlation):
    assert read(name, "mart_config_impact", "correlation, hurt_queries") == [(correlation, None)]
    assert findings(read, name, "config_impact") == []


@pytest.mark.parametrize(("name", "is_brief"), [("a sale", True), ("slower after a restart", False)])
def test_a_rise_in_the_mean_is_a_finding_only_if_most_days_show_it(read, name, is_brief):
    assert read(name, "mart_config_impact", "correlation, is_brief") == [
        ("followed_by_latency_rise", is_brief)
    ]
    assert len(findings(read, name, "config_impact")) == (not is_brief)


@pytest.mark.parametrize(("name", "hurt"), [("all slower", ["b", "a"]), ("one slower", ["c"])])
def test_a_change_names_the_queries_that_stayed_slower_and_not_one_with_a_bad_day(read, name, hurt):
    [(named,)] = read(name, "mart_config_impact", "hurt_queries", "and change_key = 'work_mem'")
    assert re.findall(r"\(id (\w+),", named) == hurt
