"""Empty views, past dates, held days, age, and texts that are long or hostile."""

import re
from datetime import UTC, datetime, time, timedelta

import pytest

from publish.lake import connect
from publish.report import render, units
from publish.report.content import read_content
from tests.report.odd import HELD, HOSTILE, LONG_QUERY
from tests.support.small_lake import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


def days_named(tab):
    """In headings, cells and legends."""
    found = re.findall(r"\b\d\d? [A-Z][a-z]{2} \d{4}", tab.text())
    return {datetime.strptime(day, "%d %b %Y").date() for day in found}


def test_an_empty_card_tells_an_all_clear_from_what_was_not_observed(chromium, report, lake):
    [off] = lake("from dim_instance where not collection_enabled and not is_retired")
    chromium.open(report, "capacity?instance=ledger-oracle")
    assert chromium.text("#card-unused_indexes .empty").startswith(
        "Not observed: ledger-oracle (DBTower collects no"
    )
    chromium.go(f"pipeline?instance={off['instance_name']}")
    assert re.match(
        rf"Not observed on \d+ of these 90 days: {off['instance_name']} \(its collection is off\)",
        chromium.text("#card-coverage_gaps .empty"),
    )
    chromium.go("queries?instance=wiki-mysql&instance=reports-pg")
    words = chromium.text("#card-slowdowns .empty")
    assert (
        "Looked at 1 instance." in words
        and "Not observed: wiki-mysql (" in words
        and "reports-pg" not in words
    )


def test_no_all_clear_is_given_for_what_was_never_judged(chromium, report, newest):
    chromium.open(report, f"reliability?instance=wiki-mysql&to={newest - timedelta(1)}")
    assert (
        chromium.text("#card-failed_backups .empty")
        == "Not observed: wiki-mysql (DBTower ran no backup of it)."
    )
    chromium.go("findings?instance=wiki-mysql")
    assert "Findings are recorded only since" in chromium.text("#card-resolved")


def test_a_new_instance_without_findings_gets_no_plain_all_clear(chromium, demo, tmp_path):
    path = tmp_path / "new.html"
    with connect(demo.settings.lake) as con:
        con.execute("create temp table mart_findings as from mart_findings limit 0")
        path.write_text(render(read_content(con, {"instance": "reports-pg"})), "utf-8")
    chromium.open(path)
    assert "days of history, too little for most verdicts" in chromium.text("#card-findings .empty")


def test_dates_in_the_past_leave_out_the_present(tab, report, newest):
    last = newest.replace(day=1) - timedelta(1)
    dates = f"{last.replace(day=1)}..{last}"
    tab.open(report, "instance/orders-pg")
    tab.choose("#period", dates)
    assert "This is the history of" in tab.text()
    assert not tab.texts("#card-instance_findings, #card-instance_capacity") and "Forecast" not in tab.text()
    assert tab.texts("#card-instance_time .plot svg") and max(days_named(tab)) == last
    tab.reload()
    assert (tab.value("#period"), tab.value("#to")) == (dates, str(last))


def test_a_file_for_two_instances_and_a_past_month_holds_only_those(
    chromium, demo_lake, newest, capsys, tmp_path
):
    last = newest.replace(day=1) - timedelta(1)
    first, path = last.replace(day=1), tmp_path / "month.html"
    options = (
        "--instance",
        "orders-pg",
        "--instance",
        "LEDGER-oracle",
        "--from",
        str(first),
        "--to",
        str(last),
    )
    env = demo_lake.env | {"LAKEHOUSE_TIME_ZONE": "Asia/Seoul"}
    assert command(capsys, env, "report", "--out", str(path), *options).status == 0

    without_scripts = path.read_text("utf-8").partition("</main>")[0]
    assert "findings were not yet recorded then" in without_scripts
    assert "No finding ended" not in without_scripts
    others = demo_lake.rows("from dim_instance where engine not in ('POSTGRESQL', 'ORACLE')")
    assert [row for row in others if row["instance_name"] in path.read_text("utf-8")] == []
    chromium.open(path, "instances")
    assert chromium.texts("a.name") == ["ledger-oracle", "orders-pg"]
    assert "Hours are in Asia/Seoul" in chromium.text("footer")
    chromium.go("queries")
    assert set(chromium.texts("#card-engine_latency td.engine")) == {"Oracle", "PostgreSQL"}
    assert "whole fleet's PostgreSQL," in chromium.text("#card-engine_latency")
    chromium.go("teams")
    assert set(chromium.texts("#card-team_months td:first-child")) == {"finance"}
    assert "only some of their instances: commerce" in chromium.text("#card-team_months")
    assert '"team":"commerce"' not in chromium.js(
        "() => document.querySelector('[data-block=\"card/team_load\"]').textContent"
    )
    team_growth = chromium.text("#card-team_load td[data-label=Growth]")
    chromium.go("capacity?instance=ledger-oracle")
    assert chromium.text("#card-growth_by_month td[data-label=Growth]") == team_growth
    for page in ("capacity", "instance/ledger-oracle"):
        chromium.go(page)
        assert max(days_named(chromium)) == last, page
    chromium.go("findings")
    breaches = demo_lake.rows(
        f"from mart_uptime_monthly where month = '{first}' and slo_status = 'breach' "
        "and instance_name in ('orders-pg', 'ledger-oracle')"
    )
    assert set(chromium.texts("#card-breaches a.name")) == {row["instance_name"] for row in breaches}
    assert not chromium.texts("#card-findings")


def test_hours_are_in_the_chosen_zone_and_teams_can_be_chosen(chromium, demo_lake, capsys, tmp_path):
    [flip] = demo_lake.rows(
        "from mart_plan_regression join dim_instance using (instance_id) where verdict = 'REGRESSED' limit 1"
    )
    path, env = tmp_path / "team.html", demo_lake.env | {"LAKEHOUSE_TIME_ZONE": "Asia/Seoul"}
    assert command(capsys, env, "report", "--out", str(path), "--team", flip["team_label"]).status == 0
    chromium.open(path, "changes")
    assert f"{units.time(flip['flipped_at'] + timedelta(hours=9))} KST" in chromium.text("#card-plan_flips")
    team = demo_lake.rows(f"from dim_instance where team_label = '{flip['team_label']}'")
    assert set(chromium.attributes("#instance option", "value")) == {
        "",
        *(row["instance_name"] for row in team),
    }

    refused = command(capsys, env, "report", "--out", str(path), "--instance", "orders-gp")
    assert refused.status == 64 and "orders-pg" in refused.err


def test_the_notice_and_the_card_tell_one_story_of_held_days(chromium, odd_report, newest):
    chromium.open(odd_report)
    assert "2 days are held" in chromium.text(".notice")
    chromium.click(".notice a")
    assert chromium.texts("#card-held_days td.day") == [units.day(newest - timedelta(age)) for age in HELD]
    words = chromium.text("#card-held_days")
    assert "lakehouse accept" in words and "wiki-mysql" in words
    chromium.choose("#engine", "oracle")
    assert "lakehouse accept" in chromium.text("#card-held_days") and "wiki-mysql" not in chromium.text()
    chromium.choose("#period", f"{newest - timedelta(29)}..")
    assert not chromium.texts(".notice") and chromium.texts("#card-held_days .empty")


def test_a_report_that_is_opened_later_says_that_it_is_old(chromium, report, demo):
    for days, is_old in ((0, False), (24, True)):
        chromium.page.clock.set_fixed_time(datetime.combine(demo.today + timedelta(days), time(9), UTC))
        chromium.open(report)
        assert ("This report is 24 days old" in chromium.text()) is is_old
        assert (chromium.text("#card-findings h2") == "What to do today") is not is_old


def test_a_long_query_is_shown_and_copied_whole(chromium, odd_report):
    chromium.open(odd_report, "search?q=the_end")
    chromium.click("td.query a")
    assert chromium.text("#query-text") == LONG_QUERY
    chromium.click(".copy button")
    assert chromium.js("() => navigator.clipboard.readText()") == LONG_QUERY
    assert chromium.text(".copy [role=status]") == "Copied"


def test_names_and_texts_stay_text_on_every_page(chromium, odd_report):
    chromium.open(odd_report)
    pages = (
        chromium.attributes("#pages a", "href")
        + chromium.attributes("#card-findings a[href*=orders-pg]", "href")[:5]
    )
    assert any(page.startswith("#query/") for page in pages)
    for page in pages:
        chromium.go(page)
        assert not chromium.texts("img") and "no such" not in chromium.text("h1")
        assert HOSTILE in chromium.text(), page


def test_without_scripts_it_shows_every_finding(chromium_browser, odd_report, lake):
    with chromium_browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(odd_report.as_uri())
        words = page.inner_text("#card-findings")
        assert page.locator("img").count() == 0 and page.locator("#card-capacity tbody").first.is_visible()
    for finding in lake("from mart_findings"):
        assert HOSTILE + finding["reason"] in words and finding["evidence"] in words
