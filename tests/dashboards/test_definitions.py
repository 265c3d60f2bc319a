"""What the cards say under each filter, and when they have nothing to show. On the demo's rows."""

import re
from datetime import date, datetime, timedelta

import pytest

from publish.dashboards import load_dashboards
from publish.dashboards.model import Kind, Scope, When
from publish.dashboards.sql import bind, card_sql, filters_in
from publish.dashboards.words import STATUSES
from tests.dashboards.lake_copy import copy_of
from tests.support.cards import QUESTIONS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

CARDS = {card.key: card for board in load_dashboards() for card in board.cards}
IN_METABASE = {question.key: question for question in QUESTIONS}
# They are about the runs, and no instance has a part in them.
OF_THE_PIPELINE = {"last_success", "held_days", "gate_by_day", "stage_times", "failed_runs"}


@pytest.fixture(scope="module")
def copy(demo_lake):
    with copy_of(demo_lake) as con:
        yield con


@pytest.fixture
def lake(copy):
    """A test's changes are undone."""
    copy.begin()
    yield Lake(copy)
    copy.rollback()


class Lake:
    def __init__(self, con):
        self.con = con
        [(self.newest_day,)] = con.execute("select max(dt) from pipeline_published_days").fetchall()

    def rows(self, sql, **filters):
        return self.con.execute(*bind(sql, filters)).to_arrow_table().to_pylist()

    def card(self, key, **filters):
        """The rows that the report is made from."""
        return self.rows(card_sql(CARDS[key], CARDS[key].sql), **filters)

    def shown(self, key, **filters):
        """The rows that Metabase shows."""
        return self.rows(IN_METABASE[key].sql, **filters)

    def text(self, key, **filters):
        return " ".join(
            str(cell) for row in self.shown(key, **filters) for cell in row.values() if cell is not None
        )


def test_cards_refer_only_to_cards_that_exist_and_every_kind_of_finding_has_evidence(lake):
    assert len(CARDS) == sum(len(board.cards) for board in load_dashboards())
    assert {CARDS[card.opens].scope for card in CARDS.values() if card.opens} == {Scope.INSTANCE, Scope.QUERY}
    kinds = {row["kind"] for row in lake.rows("from mart_finding_history")}
    assert kinds <= {kind for card in CARDS.values() for kind in card.evidence_for}


def test_every_status_has_words(lake):
    for key, card in CARDS.items():
        statuses = [column.name for column in card.columns if column.kind is Kind.STATUS]
        codes = {row[name] for row in lake.card(key) for name in statuses} if statuses else set()
        assert codes - {None} <= set(STATUSES), key


@pytest.mark.parametrize("key", sorted(set(CARDS) - OF_THE_PIPELINE))
def test_the_filters_narrow_a_card(lake, key):
    [own] = lake.rows("from dim_instance where instance_name = 'ledger-oracle'")
    assert {"instance", "engine", "team", "environment", "region", "cluster"} <= set(
        filters_in(card_sql(CARDS[key], CARDS[key].sql))
    )
    for row in lake.card(key, instance="ledger-oracle"):
        [column, *_] = [name for name in ("instance_id", "team_label", "engine") if name in row]
        assert row[column] == own[column]


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"team": ["finance", "payments"]}, {"ledger-oracle", "billing-mssql"}),
        ({"team": "commerce", "engine": "MONGODB"}, {"catalog-mongo"}),
        ({"environment": "staging"}, {"reports-pg"}),
        ({"cluster": "orders"}, {"orders-pg", "orders-pg-replica"}),
        ({"cluster": "none", "engine": "POSTGRESQL"}, {"reports-pg"}),
        ({"region": "it's nowhere"}, set()),
    ],
)
def test_labels_choose_instances(lake, filters, names):
    assert {row["instance_name"] for row in lake.card("error_budgets", **filters)} == names


def test_no_sentence_names_an_instance_that_was_not_chosen(lake):
    lake.con.execute("update pipeline_day_status set state = 'held', gate_detail = 'orders-pg is silent'")
    others = [row["instance_name"] for row in lake.rows("from dim_instance where engine <> 'ORACLE'")]
    assert "orders-pg is silent" in lake.text("held_days")

    for key, question in IN_METABASE.items():
        if not question.card.is_chart and not key.startswith("compare"):
            text = lake.text(key, engine=["ORACLE"])
            assert [name for name in others if name in text] == [], key


def test_past_dates_show_nothing_that_began_later_and_no_verdict_of_today(lake):
    last = lake.newest_day.replace(day=1) - timedelta(1)
    dates = {"from": last.replace(day=1), "to": last}
    for key, card in CARDS.items():
        if card.when is When.NOW:
            assert lake.text(key, **dates).startswith("This is a verdict as of") or card.optional, key
        elif card.dates:
            for row in lake.card(key, **dates):
                assert row[card.dates[0]] <= last and (row[card.dates[-1]] or last) >= dates["from"], key
    assert {row["month"] for row in lake.card("uptime_by_month", **dates)} == {dates["from"]}
    sizes = lake.card("instance_size", instance="orders-pg", **dates)
    assert sizes and not any(row["forecast_bytes"] for row in sizes)
    assert max(row["dt"] for row in lake.card("instance_size", to=lake.newest_day)) > lake.newest_day


def test_a_month_counts_if_the_dates_cover_a_part_of_it(lake):
    day = lake.newest_day.replace(day=1) - timedelta(10)
    assert len(lake.shown("engine_latency_by_month", **{"from": day, "to": day})) == 5


def test_a_past_month_shows_its_own_breaches(lake):
    month = (lake.newest_day.replace(day=1) - timedelta(1)).replace(day=1)
    lake.con.execute(
        "update mart_uptime_monthly "
        "set slo_status = if(instance_name = if(month = ?, 'orders-pg', 'crm-mssql'), 'breach', 'meets')",
        [month],
    )
    shown = lake.shown("breaches", **{"from": month, "to": month + timedelta(27)})
    assert [(row["instance_name"], row["month"]) for row in shown] == [("orders-pg", f"{month:%Y-%m}")]


@pytest.mark.parametrize(
    ("key", "instance", "why"),
    [
        ("unused_indexes", "ledger-oracle", "DBTower collects no index usage from it"),
        ("unused_indexes", "forum-mysql", "its collection is off"),
        ("findings", "forum-mysql", "its collection is off"),
        ("slowdowns", "wiki-mysql", "no queries on the newest day"),
        ("slower_this_quarter", "reports-pg", "it has no history before this quarter"),
    ],
)
def test_an_instance_that_was_not_observed_gets_no_all_clear(lake, key, instance, why):
    lake.con.execute("update dim_query set first_seen_dt = ? where instance_id = 9", [lake.newest_day])
    lake.con.execute("delete from mart_query_quarterly; delete from mart_findings")
    assert lake.text(key, instance=instance) == f"Not observed: {instance} ({why})."


def test_an_empty_history_says_how_much_of_its_dates_was_observed(lake):
    lake.con.execute("delete from fct_outage; update fct_coverage_daily set status = 'complete'")
    [row] = lake.rows(
        "select max(dt) as dt from fct_uptime_daily join dim_instance using (instance_id) "
        "where not collection_enabled"
    )
    both, off = ["forum-mysql", "orders-pg"], row["dt"] + timedelta(1)

    assert lake.text("coverage_gaps", instance="forum-mysql", **{"from": off}) == (
        "Not observed: forum-mysql (no data on these days, and its collection is off)."
    )
    assert lake.text("outages", instance=both, **{"from": off - timedelta(3), "to": off}) == (
        "No outage was seen on these days. Looked at 2 instances. "
        "Partly observed: forum-mysql (health probes on only 3 of 4 days)."
    )
    assert lake.text("outages", instance="nobody") == "No instance matches the filters."


def test_dates_before_the_findings_were_recorded_get_no_all_clear(lake):
    [row] = lake.rows("select min(first_seen_dt) - 1 as dt from mart_finding_history")
    for key in ("findings_then", "resolved"):
        shown = lake.text(key, instance="orders-pg", to=row["dt"])
        assert shown == "Not observed: orders-pg (findings were not yet recorded then)."
    lake.con.execute("delete from mart_finding_history")
    assert (
        lake.text("resolved", instance="orders-pg") == "No finding ended on these days. Looked at 1 instance."
    )


def test_held_days_tell_one_story_with_the_next_step(lake):
    silent, drifted = lake.newest_day - timedelta(3), lake.newest_day - timedelta(2)
    for day, axis in ((silent, "completeness"), (drifted, "schema_drift")):
        lake.con.execute(
            f"update pipeline_day_status set state = 'held', gate_{axis} = 'FAIL' where dt = ?", [day]
        )
    lake.con.execute("delete from pipeline_published_days where dt = ?", [silent])

    second, first = lake.shown("held_days")
    assert first["meaning"] == "Too many instances sent no data. No number includes this day."
    assert f"`lakehouse accept {silent} --reason TEXT`" in first["next_step"]
    assert "as it was last published" in second["meaning"] and "accept" not in second["next_step"]
    assert "2 of these days are held" in lake.text("fleet_header")
    earlier = {"to": silent - timedelta(1)}
    assert "held" not in lake.text("fleet_header", **earlier)
    assert lake.text("held_days", **earlier).startswith("None of these days is held")


def test_an_old_lake_says_so(lake):
    lake.con.execute("delete from pipeline_published_days where dt > current_date - 24")
    assert "That is 24 days ago, so they are out of date." in lake.text("fleet_header")


@pytest.mark.parametrize(
    ("earliest", "latest", "span"), [(11.8, 12.3, None), (11.4, 12.6, "11 to 13"), (12, None, "12 or more")]
)
def test_a_range_of_days_has_two_different_ends(lake, earliest, latest, span):
    lake.con.execute(
        "update mart_capacity_forecast set days_to_threshold_earliest = ?, days_to_threshold_latest = ?",
        [earliest, latest],
    )
    assert lake.card("capacity", instance="ledger-oracle")[0]["days_span"] == span


def test_a_breach_says_since_when_and_its_uptime_reads_as_in_its_sentence(lake):
    budgets = [*lake.shown("error_budgets"), *lake.shown("uptime_by_month")]
    troubled = [row for row in budgets if row["slo_status"] in ("Breach", "At risk")]
    assert len(troubled) > 2
    for row in troubled:
        uptime = row.get("window_uptime_pct", row.get("uptime_pct"))
        assert f"{uptime:g}%" in re.findall(r"[\d.]+%", row["reason"])
    assert {type(row["since_dt"]) for row in troubled if row["slo_status"] == "Breach"} == {date}
    late = [row["since_at"] for row in lake.shown("backup_gaps") if row["rpo_status"] == "Breach"]
    assert late and all(isinstance(since, datetime) for since in late)


def test_an_instances_charts_add_up_and_span_its_registrations(lake):
    """Its first half is moved to an earlier registration."""
    before = {key: lake.shown(key, instance="orders-pg") for key in ("instance_time", "query_calls")}
    lake.con.execute(
        "insert into dim_instance select * replace (99 as instance_id, true as is_retired) "
        "from dim_instance where instance_id = 1"
    )
    lake.con.execute(
        "update fct_query_daily set instance_id = 99 where instance_id = 1 and dt < ?",
        [lake.newest_day - timedelta(45)],
    )

    assert {key: lake.shown(key, instance="orders-pg") for key in before} == before
    [total] = lake.rows(
        "select sum(delta_total_time_ms) as ms from fct_query_daily "
        f"where instance_id in (1, 99) and dt > date '{lake.newest_day}' - 90"
    )
    assert sum(row["total_time_ms"] for row in before["instance_time"]) == total["ms"]
    assert sum(row["total_time_ms"] for row in lake.shown("fleet_time", instance="orders-pg")) == total["ms"]
    assert {"Other", "Config change", "Plan flip"} < {row["query"] for row in before["instance_time"]}


def test_a_mark_shows_on_the_charts_of_its_instance_and_of_its_queries(lake):
    day = lake.newest_day - timedelta(40)
    lake.con.execute("delete from fct_mark")
    lake.con.execute(
        "insert into fct_mark by name select 1 as instance_id, ? as dt, dt + interval 9 hour as marked_at, "
        "'it''s 4.2' as mark_text",
        [day],
    )
    for key in ("instance_uptime", "query_latency"):
        [marked] = [row for row in lake.shown(key, instance="orders-pg") if row["mark"] is not None]
        assert marked["dt"] == day and "it's 4.2" in marked["what"]
        assert not any(row["mark"] for row in lake.shown(key, instance="ledger-oracle"))
