"""Marks, titles, months and teams, from raw rows."""

from datetime import date

import pytest

from elt.transform.dbt_runner import run_dbt
from tests.dbt.operations.fleet import GIB
from tests.dbt.operations.team_cases import TITLES
from tests.dbt.rows import copy_of
from tests.dbt.test_trend_builds import rows_read

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("operations")]

FEBRUARY, MARCH = date(2026, 2, 1), date(2026, 3, 1)


def test_a_title_skips_comments_and_tells_like_statements_apart(read):
    assert dict(read("titles", "dim_query", "query_id, title")) == {
        query_id: title for query_id, (_, title) in TITLES.items()
    }


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("moved", {"left 5", "joined 20"}),
        ("stayed", {"joined 5", "joined 20"}),
        ("registered later", set()),
        ("harmless release", {"harmless", "this morning"}),
    ],
)
def test_a_mark_applies_by_the_labels_of_its_time(read, name, marks):
    assert {text for (text,) in read(name, "fct_mark", "mark_text")} == marks


def test_only_the_mark_at_the_onset_is_a_suspect_and_is_blamed(read):
    assert read("one release", "mart_query_shift", "suspects") == [
        ('the mark "release 4.2" at 2026-03-18 11:40 UTC',)
    ]
    assert read(
        "one release", "mart_config_impact", "change_source, change_key, correlation", "order by 2"
    ) == [
        ("mark", "days after", "inconclusive"),
        ("mark", "days before", "inconclusive"),
        ("mark", "release 4.2", "followed_by_latency_rise"),
    ]
    assert read("harmless release", "mart_config_impact", "correlation", "order by changed_at") == [
        ("no_signal",),
        ("pending",),
    ]


def test_daily_deploys_drown_neither_suspects_nor_findings(read):
    assert read("daily releases", "mart_query_shift", "suspects") == [
        ('the mark "deploy 18" at 2026-03-18 11:40 UTC (one of many)',)
    ]
    judged = read("daily releases", "mart_config_impact", "change_key, correlation")
    assert len(judged) == 30
    [(reason,)] = read("daily releases", "mart_config_impact", "reason", "and change_key = 'deploy 18'")
    assert "UTC and the next mark, 1 query slowed down within a day; the queries hurt most" in reason
    assert [key for key, correlation in judged if correlation.startswith("followed")] == ["deploy 18"]
    assert read(
        "daily releases", "mart_findings", "kind", "and kind != 'collection' and severity != 'notice'"
    ) == [("query_regression",)]


def test_an_old_days_new_mark_is_measured_once_and_with_no_day_built(operations, tmp_path):
    fleet, warehouse = operations
    copy, judged = copy_of(warehouse, tmp_path), "from mart_config_impact order by all"
    with copy.connect() as con:
        con.execute("truncate archive.build_days")
        con.execute("delete from int_config_evidence where instance_id = ?", [fleet.ids["one release"]])
    run_dbt(copy.dbt, ["run", "--select", "int_config_evidence", "mart_config_impact"])

    assert copy.query(judged) == warehouse.query(judged)
    [compiled] = (copy.dbt.target / "compiled").rglob("int_config_evidence.sql")
    with copy.connect() as con:
        assert (
            rows_read(con, compiled.read_text("utf-8"), ["fct_query_daily", "fct_instance_size_daily"]) == 0
        )


# Status, minutes down, minutes planned, outages, expected hours and whether it is partial.
MONTHS = {
    ("primary", FEBRUARY): ("breach", 240, 0, 1, 9 * 24, True),
    ("primary", MARCH): ("meets", 60, 0, 1, 744, False),
    ("very slow probes", MARCH): ("breach", 300, 0, 1, 744, False),
    ("down 31 days ago", MARCH): ("breach", 1440, 0, 1, 744, False),
    ("again", MARCH): ("breach", 300, 0, 1, 744, False),
    ("own target", MARCH): ("breach", 54, 0, 1, 744, False),
    ("in its window", MARCH): ("meets", 0, 240, 0, 744, False),
    ("around its window", MARCH): ("meets", 75, 60, 1, 744, False),
    ("under 80%", MARCH): ("insufficient_coverage", 0, 0, 0, 744, False),
    ("little seen, all of it bad", MARCH): ("insufficient_coverage", 10, 0, 1, 744, False),
    ("never probed", MARCH): ("insufficient_coverage", None, None, None, 744, False),
    ("joined", MARCH): ("meets", 0, 0, 0, 240, True),
    ("deleted", MARCH): ("meets", 0, 0, 0, 240, True),
}


@pytest.mark.parametrize(("name", "month"), MONTHS)
def test_a_month_is_judged_by_the_clock(read, name, month):
    columns = "slo_status, downtime_minutes, planned_downtime_minutes, outages, round(expected_hours)"
    assert read(name, "mart_uptime_monthly", f"{columns}, is_partial_month", f"and month = '{month}'") == [
        MONTHS[name, month]
    ]


def test_a_breach_says_when_its_budget_ran_out_and_an_instance_has_only_its_own_months(read):
    assert read("very slow probes", "mart_uptime_monthly", "reason", f"and month = '{MARCH}'") == [
        (
            "Up for 99.327% of March 2026 against a target of 99.5%; it was down for 5 hours in 1 outage, "
            "and the month allows 3.7 hours; the budget ran out on 2026-03-20.",
        )
    ]
    assert read("joined", "mart_uptime_monthly", "month") == [(MARCH,)]
    assert read("registered since", "mart_uptime_monthly", "month") == []


def test_a_month_that_is_not_over_is_a_breach_only_once_its_whole_budget_is_spent(operations):
    _, warehouse = operations
    [compiled] = (warehouse.dbt.target / "compiled").rglob("mart_uptime_monthly.sql")
    with warehouse.connect() as con:
        con.begin()
        # One day of March, with an hour down, and with all of it down.
        con.execute("delete from archive.published_days where dt > '2026-03-01'")
        con.execute("update int_instance_months set observed_seconds = 86400 where month = '2026-03-01'")
        found = con.execute(
            "select instance_name, slo_status, budget_minutes, is_partial_month "
            f"from ({compiled.read_text('utf-8')}) "
            "where month = '2026-03-01' and instance_name in ('primary', 'down 31 days ago') order by 1"
        ).fetchall()
        con.rollback()
    assert found == [("down 31 days ago", "breach", 223.2, True), ("primary", "at_risk", 223.2, True)]


def team(operations, name, columns, month=MARCH):
    where = f"team_label = '{name}' and month = '{month}'"
    [row] = operations[1].query(f"select {columns} from mart_team_monthly where {where}")
    return row


def test_a_team_adds_up_time_and_counts_a_cluster_and_an_incident_once(operations):
    counts = "instances, instances_unobserved, outages, incidents, downtime_minutes"
    assert team(operations, "shop", counts) == (5, 1, 3, 2, 150)
    observed_minutes = 60 * (744 + 744 + 240 + 240)
    assert team(operations, "shop", "uptime_pct") == pytest.approx(
        [100 - 100 * 150 / observed_minutes], abs=1e-4
    )
    sizes = f"size_bytes / {GIB}, size_with_replicas_bytes / {GIB}, growth_bytes / {GIB}"
    assert team(operations, "shop", sizes, FEBRUARY) == (108 + 58, 108 + 107 + 58, 8 + 8)
    assert team(operations, "shop", sizes) == (139 + 539, 139 + 138 + 539, 31 + 10 + 9)


def test_one_servers_queries_count_once_for_a_team_and_a_replicas_count_again(operations):
    time = "db_time_ms, repeated_db_time_ms"
    assert team(operations, "shop", time) == (20_000, 0)
    assert team(operations, "one host", time) == (70_000 + 71_000, 70_010)
    assert team(operations, "its neighbour", time) == (70_000, 0)
    assert team(operations, "one host", f"{time}, uptime_pct, size_bytes", FEBRUARY) == (None, 0, None, None)


def test_every_instance_and_finding_is_in_one_team_or_in_none(operations):
    query = operations[1].query
    assert query(
        "select sum(instances), sum(findings_opened), sum(findings_fixed) from mart_team_monthly"
    ) == query(
        "select (select count(*) from mart_uptime_monthly), count(*), count(*) filter (where is_fixed) "
        "from mart_finding_history"
    )
    no_team = (
        "select month, findings_opened > 0 from mart_team_monthly where team_label is null order by month"
    )
    assert query(no_team) == [(FEBRUARY, None), (MARCH, True)]
