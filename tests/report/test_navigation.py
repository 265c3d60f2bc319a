"""Links, the address, Back, Reload and the filters, in both browsers."""

from urllib.parse import quote

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

IN_VIEW = """selector => {
    const top = document.querySelector(selector).getBoundingClientRect().top;
    return top >= 0 && top < innerHeight / 2;
}"""


def instances_shown(tab):
    return set(tab.texts("main a.name"))


def test_a_finding_leads_to_its_evidence_and_back_returns_to_it(tab, report, lake):
    [finding] = lake(
        "from mart_findings where kind = 'unused_index' and state != 'acknowledged' order by priority limit 1"
    )
    link = f"[data-finding={finding['finding_id']}] a.subject"
    tab.open(report)
    tab.click("#card-findings .more button")
    tab.click(link)
    assert tab.text("h1") == finding["instance_name"]
    assert tab.js(IN_VIEW, "#card-instance_indexes")
    assert finding["reason"] in tab.text("#card-instance_indexes table")
    tab.back()
    assert tab.js("link => document.activeElement.matches(link)", link)
    assert tab.js("() => scrollY") > 1000


def test_every_finding_leads_to_evidence_that_is_there(chromium, report, lake):
    chromium.open(report)
    chromium.click("#card-findings .more button")
    links = chromium.attributes("#card-findings a.subject", "href")
    assert len(links) == len(lake("from mart_findings"))
    for link in links:
        chromium.go(link)
        evidence = "#card-query_latency" if link.startswith("#query/") and "at=" not in link else ".sought"
        shown = f"{evidence} :is(.plot svg, table, .facts, .plans), {evidence}:has(.claim) .empty"
        assert chromium.attributes(shown, "class"), link
        assert evidence != ".sought" or chromium.js(IN_VIEW, evidence) or chromium.js("() => scrollY") > 0


def test_a_plan_regression_leads_to_the_two_plans(tab, report, lake):
    [finding] = lake("from mart_findings where kind = 'plan_regression' and instance_name = 'orders-pg'")
    tab.open(report, "instance/orders-pg")
    # Anywhere on the finding will do.
    tab.click(f"[data-finding={finding['finding_id']}] .why")
    assert tab.js(IN_VIEW, "#card-query_plans")
    assert tab.texts("#card-query_plans del") == ["Index Scan(orders_customer_idx)"]
    assert tab.texts("#card-query_plans ins") == ["Sort", "Seq Scan"]
    assert "random_page_cost" in tab.text("#card-query_shifts")


def test_a_chosen_instance_outlasts_back_reload_and_a_shared_address(tab, report):
    tab.open(report)
    assert len(instances_shown(tab)) > 5
    tab.choose("#instance", "orders-pg")
    shared = tab.address
    tab.click("#pages a[href^='#capacity']")
    assert (tab.text("h1"), instances_shown(tab)) == ("Capacity", {"orders-pg"})
    for step in (tab.back, tab.reload, lambda: tab.open(report, shared)):
        step()
        assert (tab.text("h1"), tab.value("#instance"), instances_shown(tab)) == (
            "Findings",
            "orders-pg",
            {"orders-pg"},
        )


def test_each_filter_narrows_the_page_and_clear_undoes_them(tab, report, lake):
    tab.open(report, "instances")
    everything = instances_shown(tab)
    [chosen] = lake("from dim_instance where instance_name = 'orders-pg'")
    conditions = []
    for name, column in (("environment", "environment"), ("team", "team_label"), ("engine", "engine")):
        tab.choose(f"#{name}", chosen[column].lower() if name == "engine" else chosen[column])
        conditions.append(f"{column} = '{chosen[column]}'")
        expected = lake(f"select instance_name from dim_instance where {' and '.join(conditions)}")
        assert instances_shown(tab) == {row["instance_name"] for row in expected} < everything
    tab.click("#filters button")
    assert (tab.address, instances_shown(tab)) == ("instances", everything)
    tab.go("instances?instance=orders-pg&instance=crm-mssql")
    assert instances_shown(tab) == {"orders-pg", "crm-mssql"}


def test_an_instance_filter_leaves_no_other_instance_or_engine_on_any_page(chromium, report, lake):
    others = lake("select instance_name from dim_instance where instance_name != 'ledger-oracle'")
    chromium.open(report, "findings?instance=ledger-oracle")
    for page in chromium.attributes("#pages a", "href"):
        chromium.go(page)
        words = chromium.text()
        names = [*(row["instance_name"] for row in others), "MySQL", "SQL Server"]
        assert [name for name in names if name in words] == [], page


def test_the_search_finds_a_query_that_never_slowed(tab, report, lake):
    [query] = lake("from dim_query where query_text ilike 'insert into orders %' limit 1")
    tab.open(report)
    tab.press("/", *"INTO ORDERS")
    assert query["title"] in tab.texts("td.query")
    tab.click(f"td.query a[href$='{quote(query['query_id'])}']")
    assert tab.text("#query-text") == query["masked_text"]
    tab.back()
    assert tab.value("#search") == "INTO ORDERS"
    tab.back()
    assert tab.text("h1") == "Findings"


def test_a_sorted_table_stays_sorted(chromium, report):
    chromium.open(report, "capacity")
    chromium.click("#card-capacity th.instance button")
    chromium.reload()
    names = chromium.texts("#card-capacity a.name")
    assert names == sorted(names) and len(names) > 5


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("nowhere", "no such page"),
        ("instance/%E0%A4%A", "no such instance"),
        ("query/orders-pg/1", "lakehouse queries --id 1"),
        ("capacity?engine=oracle&instance=orders-pg", "No instance matches"),
        ("changes?from=2001-01-01&to=2001-02-01", "none of those days"),
        ("changes?from=2026-02-30", "is not a day"),
    ],
)
def test_an_address_that_leads_nowhere_says_why(chromium, report, address, words):
    chromium.open(report, address)
    assert words in chromium.text()


def test_a_typed_date_is_one_step_of_the_history(chromium, report):
    chromium.open(report, "changes")
    chromium.js("() => document.getElementById('from').focus()")
    chromium.press("ArrowDown", "ArrowDown", "ArrowDown")
    assert "from=" in chromium.address
    chromium.back()
    assert chromium.address == "changes"
