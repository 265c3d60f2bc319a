"""Every story planted in the fleet is found, and no decoy.

Whole answers are compared, so a finding that nobody planted fails too. lakehouse/demo/fleet says what
each is. The fleet is timed from today, so these must hold on any date: they run on today's lake, and on the
models alone for two dates at a quarter's edge.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import pytest
from pytest import approx

from benchmarks.accuracy.warehouse import Warehouse
from lakehouse.config.targets import read_targets
from lakehouse.demo import simulate
from lakehouse.demo.fleet import FLEET, targets_toml
from lakehouse.demo.fleet.mysql import ACCOUNTS
from lakehouse.demo.model import HISTORY_DAYS
from lakehouse.demo.simulate.timeline import GIB
from tests.dbt.rows import run_models_on

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

QUERY_NAMES = {instance.query_id(query.name): query.name for instance in FLEET for query in instance.queries}
CREEPING = {query.name: instance.name for instance in FLEET for query in instance.queries if query.creep_pct}
CURRENT = {instance.name for instance in FLEET} - {"forum-mysql"}


@dataclass(frozen=True)
class ModelsOnly:
    warehouse: Warehouse
    today: date

    def rows(self, query):
        return self.warehouse.records(query)


@pytest.fixture(scope="module", params=["today", "2027-01-02", "2027-04-01"])
def lake(request, tmp_path_factory):
    if request.param == "today":
        return request.getfixturevalue("demo_lake")
    today, folder = date.fromisoformat(request.param), tmp_path_factory.mktemp("stories")
    tables = {name: simulate.rows(name, today, date.min, today) for name in simulate.TABLES}
    tables |= simulate.registries(today)
    (folder / "targets.toml").write_text(targets_toml(), "utf-8")
    engines = {instance.id: instance.engine for instance in FLEET}
    return ModelsOnly(run_models_on(tables, engines, folder, read_targets(folder / "targets.toml")), today)


def by(rows, *columns):
    """Rows by their key, with each query under its name in the fleet."""

    def key(row):
        values = tuple(QUERY_NAMES[row[name]] if name == "query_id" else row[name] for name in columns)
        return values if len(values) > 1 else values[0]

    keyed = {key(row): row for row in rows}
    assert len(keyed) == len(rows)
    return keyed


def column(keyed, name):
    return {key: row[name] for key, row in keyed.items()}


def test_every_day_is_published_and_no_row_set_aside(demo_lake):
    days = [row["dt"] for row in demo_lake.rows("select dt from pipeline_published_days order by dt desc")]
    assert days == [demo_lake.today - timedelta(days=ago + 1) for ago in range(HISTORY_DAYS)]
    assert demo_lake.rows("from fct_row_audit_daily where archived_rows != used_rows") == []


def test_capacity(lake):
    found = by(lake.rows("from mart_capacity_forecast"), "instance_name")
    assert {name: (row["risk_flag"], row["limit_source"]) for name, row in found.items()} == {
        "sessions-mysql": ("exceeded", "target"),
        "orders-pg": ("d30", "target"),
        "billing-mssql": ("d30", "volume"),
        "ledger-oracle": ("d90", "autoextend"),
        "catalog-mongo": ("growth_only", "none"),
        "accounts-mysql": ("ok", "target"),
        "crm-mssql": ("stable_or_shrinking", "volume"),
        "reports-pg": ("d30", "target"),
        "wiki-mysql": ("stable_or_shrinking", "none"),
        "orders-pg-replica": ("stable_or_shrinking", "none"),
    }
    for name, days in {"orders-pg": 30 / 1.5, "billing-mssql": 36 / 3, "ledger-oracle": 115 / 2.016}.items():
        row = found[name]
        assert row["days_to_threshold"] == approx(days, abs=1.5)
        assert (
            row["days_to_threshold_earliest"] <= row["days_to_threshold"] <= row["days_to_threshold_latest"]
        )
    assert found["orders-pg"]["growth_drivers"].startswith("order_items")
    assert "shipments (+2." in found["orders-pg"]["growth_drivers"]
    assert (found["reports-pg"]["learning"], round(found["reports-pg"]["days_to_threshold"])) == (True, 6)
    assert (found["billing-mssql"]["cycle_kind"], found["accounts-mysql"]["cycle_kind"]) == ("step", "purge")


def test_plan_regression(lake):
    flips = lake.rows("from mart_plan_regression")
    assert Counter((QUERY_NAMES[row["query_id"]], row["verdict"]) for row in flips) == {
        ("order_history", "REGRESSED"): 1,
        ("open_invoices", "IMPROVED"): 1,
        ("account_balance", "AMBIGUOUS"): 2,
        ("fx_rate", "NEUTRAL"): 1,
        ("pipeline", "PENDING"): 1,
    }
    ratios = {row["verdict"]: row["latency_ratio"] for row in flips}
    assert (ratios["REGRESSED"], ratios["IMPROVED"]) == approx((6, 0.25), rel=0.1)


def test_backup_gap(lake):
    found = by(lake.rows("from mart_backup_rpo"), "instance_name")
    assert column(found, "rpo_status") == dict.fromkeys(CURRENT, "ok") | {
        "accounts-mysql": "breach",
        "ledger-oracle": "breach",
        "catalog-mongo": "no_backup_observed",
        "wiki-mysql": "no_backup_observed",
    }
    problems = {name: problem for name, problem in column(found, "problem").items() if problem}
    assert problems == {"crm-mssql": "small", "orders-pg": "failures", "orders-pg-replica": "failures"}
    assert [name for name, row in found.items() if not row["is_run_by_dbtower"]] == ["wiki-mysql"]
    assert found["accounts-mysql"]["log_status"] == "ok"
    gaps = column(found, "gap_hours")
    assert (gaps["accounts-mysql"], gaps["ledger-oracle"]) == approx((4.87 * 24, 2.92 * 24), abs=0.1)


def test_unused_index(lake):
    found = by(lake.rows("from mart_index_verdict"), "instance_name", "index_name")
    listed = {(i.name, index.name) for i in FLEET if i.name in CURRENT for index in i.indexes}
    nodes = ("orders-pg", "orders-pg-replica")
    listed -= {(node, "orders_referrer_idx") for node in nodes}
    unused = [
        "orders_legacy_status_idx",
        "warehouses_city_idx",
        *(f"events_p{n}_agent_idx" for n in range(3)),
    ]
    in_cluster = dict.fromkeys(unused, "candidate_unused") | {
        "orders_idempotency_key": "constraint_backed",
        "orders_tax_year_idx": "rarely_used",
        "shipments_eta_idx": "insufficient_observation",
    }
    assert column(found, "verdict") == dict.fromkeys(listed, "in_use") | {
        **{(node, name): verdict for node in nodes for name, verdict in in_cluster.items()},
        ("accounts-mysql", "ix_users_fax_number"): "candidate_unused",
        ("billing-mssql", "IX_Payments_ChequeNumber"): "candidate_unused",
        ("catalog-mongo", "barcode_1"): "candidate_unused",
        ("reports-pg", "daily_sales_store_idx"): "insufficient_observation",
    }
    assert found["orders-pg", "orders_legacy_status_idx"]["reclaimable_bytes"] == 14 * GIB
    assert "unique" in found["catalog-mongo", "barcode_1"]["reason"]


def test_the_teams_release_is_blamed_only_where_a_query_slowed_down(demo_lake):
    marked = demo_lake.rows("from mart_config_impact where change_key = 'release 4.2'")
    blamed = [row for row in marked if row["correlation"] == "followed_by_latency_rise"]
    assert len(marked) == 3 and [row["instance_name"] for row in blamed] == ["orders-pg"]
    assert "referrer_id" in blamed[0]["hurt_queries"]


def test_config_impact(lake):
    found = by(lake.rows("from mart_config_impact where change_source = 'config'"), "change_key", "new_value")
    assert column(found, "correlation") == {
        ("random_page_cost", "4"): "followed_by_regression",
        ("cost threshold for parallelism", "50"): "followed_by_plan_flip",
        ("innodb_buffer_pool_size", "17179869184"): "followed_by_latency_rise",
        ("event_scheduler", "OFF"): "followed_by_size_growth",
        ("innodb_buffer_pool_size", "68719476736"): "followed_by_latency_fall",
        ("open_cursors", "1000"): "no_signal",
        ("cursorTimeoutMillis", "120000"): "pending",
    }
    assert found["innodb_buffer_pool_size", "17179869184"]["latency_ratio"] == approx(1.7, rel=0.1)
    assert "FROM orders WHERE customer_id" in found["random_page_cost", "4"]["hurt_queries"]
    noise = lake.rows("select distinct param_name from mart_config_change where is_noise")
    assert noise == [{"param_name": "gtid_executed"}]


def test_availability(lake):
    found = by(lake.rows("from mart_uptime_slo"), "instance_name")
    assert column(found, "slo_status") == dict.fromkeys(CURRENT, "meets") | {
        "sessions-mysql": "breach",
        "ledger-oracle": "at_risk",
        "crm-mssql": "insufficient_coverage",
    }
    assert found["sessions-mysql"]["downtime_minutes"] == approx(5.3 * 60, abs=10)
    assert found["orders-pg"]["window_uptime_pct"] == 100
    assert found["wiki-mysql"]["planned_downtime_minutes"] == approx(3 * 54, abs=15)


def test_collection(lake):
    found = by(lake.rows("from mart_collection where is_unobserved"), "instance_name", "table_name")
    assert column(found, "silent_since_dt") == {
        ("wiki-mysql", "query_snapshot"): lake.today - timedelta(days=9)
    }


def test_query_regression(lake):
    found = by(lake.rows("from mart_query_regression"), "query_id")
    slower = {name for name, row in found.items() if row["is_regression"]}
    # Creep alone makes about 18% between these two periods.
    assert slower == {"order_history", "permissions", "referrals"}
    assert found["permissions"]["increase_pct"] == 50.0
    assert found["order_history"]["rank_in_fleet"] == 1
    # The decoys are as tempting as they are meant to be.
    assert found["support_search"]["increase_pct"] > 30
    assert found["coupon_lookup"]["recent_calls"] > found["coupon_lookup"]["prior_calls"]
    assert "export_user" not in found


def test_the_last_whole_quarter_shows_the_creep_that_no_week_does(lake):
    rows = lake.rows(
        "from mart_query_quarterly where not is_partial_quarter "
        "qualify quarter_start = max(quarter_start) over ()"
    )
    found = {name for name, row in by(rows, "query_id").items() if row["is_regression"]}
    # Their steps fall in that quarter only in a new quarter's first weeks.
    assert found - {"order_history", "referrals"} == set(CREEPING)


def test_query_shifts(lake):
    rows = lake.rows("from mart_query_shift")
    slow_spell = {query.name for query in ACCOUNTS.queries} - {"support_search", "export_user"}
    over = [row for row in rows if not row["is_in_force"]]
    assert {QUERY_NAMES[row["query_id"]] for row in over if row["instance_onset_at"]} >= slow_spell
    assert {row["instance_name"] for row in over} == {"accounts-mysql"}
    assert all("innodb_buffer_pool_size" in row["suspects"] for row in over)

    found = by([row for row in rows if row["is_in_force"]], "query_id")
    steps = {"order_history": 6.55, "referrals": 16, "permissions": 7, "open_invoices": 20.2}
    found.pop("export_user", None)  # Its few calls may or may not fall on enough days.
    assert column(found, "shape") == dict.fromkeys(CREEPING, "creep") | dict.fromkeys(steps, "step")
    for name, ago in steps.items():
        onset = datetime.combine(lake.today, time()) - timedelta(days=ago)
        assert abs(found[name]["onset_at"] - onset) <= timedelta(hours=1)
    assert found["order_history"]["suspects"].startswith("a plan flip")
    assert 'random_page_cost from "1.1" to "4"' in found["order_history"]["suspects"]
    assert found["referrals"]["suspects"].startswith("index orders.orders_referrer_idx gone")


def test_engine_latency_covers_every_engine_and_month(lake):
    found = by(lake.rows("from mart_engine_latency"), "engine", "month")
    months = {(lake.today - timedelta(days=ago + 1)).replace(day=1) for ago in range(HISTORY_DAYS)}
    assert found.keys() == {(instance.engine, month) for instance in FLEET for month in months}
    # A ninth of Oracle's hourly means are the trial balance's, whose few calls hardly move the average.
    latest = found["ORACLE", max(months)]
    assert latest["p99_hourly_mean_ms"] == approx(8_800, rel=0.25)
    assert latest["avg_latency_ms"] < 50


def test_top_waits_leave_out_notices_free_tickets_and_idle_waits(lake):
    rows = lake.rows("from mart_wait_top")
    top = by([row for row in rows if row["rank_in_instance"] == 1], "instance_name")
    usual = {
        "POSTGRESQL": "DataFileRead",
        "MYSQL": "wait/io/table/sql/handler",
        "MSSQL": "PAGEIOLATCH_SH",
        "ORACLE": "db file sequential read",
        "MONGODB": "wiredTiger.concurrentTransactions.read.out",
    }
    assert column(top, "event_name") == {i.name: usual[i.engine] for i in FLEET if i.name in CURRENT}
    assert not {"INFO", "TICKET(잔여)", "Activity"} & {row["category"] for row in rows}
    assert top["orders-pg"]["avg_sessions"] == approx(6, rel=0.1)
    latches = top["billing-mssql"]
    assert float(latches["total_delta_ms"]) / latches["total_delta_count"] == approx(4.2, rel=0.001)


def test_the_baseline_knows_the_sunday_job_and_none_of_its_idle_hours(lake):
    found = by(lake.rows("from mart_baseline_longterm"), "query_id", "dow", "hour")
    assert [key for key in found if key[0] == "expire_carts"] == [("expire_carts", 0, 3)]
    assert found["expire_carts", 0, 3]["mean_delta_calls"] == approx(4_000, rel=0.02)
    assert sum(name == "order_by_id" for name, _, _ in found) == 7 * 24
    assert {row["instance_name"] for row in found.values()} == CURRENT - {
        "crm-mssql",
        "reports-pg",
        "wiki-mysql",
    }


def test_the_findings_are_the_stories_most_urgent_first(lake):
    rows = lake.rows("from mart_findings order by priority")
    stories = {
        "backup": [
            "accounts-mysql",
            "catalog-mongo",
            "ledger-oracle",
            "crm-mssql",
            "orders-pg",
            "wiki-mysql",
        ],
        "collection": ["wiki-mysql"],
        "capacity": [
            "billing-mssql",
            "catalog-mongo",
            "ledger-oracle",
            "orders-pg",
            "reports-pg",
            "sessions-mysql",
        ],
        # crm-mssql's is the notice that too little of it was seen.
        "availability": ["crm-mssql", "ledger-oracle", "sessions-mysql"],
        "plan_regression": ["orders-pg"],
        # The query that its plan explains is not listed twice.
        "query_regression": ["accounts-mysql", "orders-pg", *CREEPING.values()],
        "new_query": ["billing-mssql"],
        "call_surge": ["accounts-mysql"],
        "config_impact": ["orders-pg", "sessions-mysql"],
        "unused_index": ["accounts-mysql", "billing-mssql", "catalog-mongo", "orders-pg", "orders-pg"],
    }
    assert sorted((row["kind"], row["instance_name"]) for row in rows) == sorted(
        (kind, name) for kind, names in stories.items() for name in names
    )
    urgency = [("critical", "warning", "notice").index(row["severity"]) for row in rows]
    assert urgency == sorted(urgency)


def test_the_history_has_a_fixed_finding_and_an_acknowledged_one(demo_lake):
    rows = demo_lake.rows(
        "from mart_finding_history where kind = 'backup' and state in ('resolved', 'acknowledged')"
    )
    assert {row["instance_name"]: (row["state"], row["end_reason"]) for row in rows} == {
        "sessions-mysql": ("resolved", "recovered"),
        "wiki-mysql": ("acknowledged", None),
    }


def test_the_weekly_report_agrees_with_the_verdicts(lake):
    found = by(lake.rows("from mart_weekly_ops_report"), "instance_name")
    assert found.keys() == CURRENT
    assert found["sessions-mysql"]["capacity_worst_risk"] == "exceeded"
    assert found["accounts-mysql"]["backup_status"] == "breach"
    assert found["reports-pg"]["findings"] == 1
    # The regressed plan flipped seven days ago, so only a whole week holds it.
    assert found["orders-pg"]["plan_regressed_this_week"] == (lake.today.weekday() == 0)
