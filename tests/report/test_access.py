"""The keyboard, a phone, paper, the dark theme and axe-core."""

import io
from datetime import timedelta

import pytest
from pypdf import PdfReader

from publish.report import units
from tests.support import browsers

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

FOCUS = """() => {
    const focused = document.activeElement, box = focused.getBoundingClientRect();
    const atItsPlace = document.elementFromPoint(box.left + 3, box.top + 3);
    const isInBar = element => Boolean(element?.closest("#controls, #side"));
    return {
        text: focused.innerText || focused.id,
        card: focused.closest("[id^=card-]")?.id ?? null,
        isSeen: getComputedStyle(focused).outlineStyle != "none" && box.top >= 0
            && box.bottom <= innerHeight + 1 && isInBar(atItsPlace) == isInBar(focused),
    };
}"""
PHONE_FAULTS = """() => {
    const faults = [];
    const all = selector => [...document.querySelectorAll(selector)].filter(each => each.offsetParent);
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
    for (const target of all("a:not(#skip), button, select, input, summary")) {
        const box = target.getBoundingClientRect();
        if (box.width < 24 || box.height < 24) faults.push(`small: ${target.innerText}`);
    }
    const pills = all(".pill").map(pill => pill.getBoundingClientRect());
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    if (pills.some((pill, at) => pills.slice(0, at).some(other => overlap(pill, other))))
        faults.push("pills overlap");
    for (const pill of all("td > .pill"))
        if (pill.offsetWidth > pill.parentElement.offsetWidth + 1) faults.push(`spills: ${pill.innerText}`);
    for (const name of all(".card a.name"))
        if (name.offsetHeight > 40) faults.push(`broken: ${name.innerText}`);
    scrollTo(0, 2000);
    if (document.getElementById("pages").getBoundingClientRect().top < 0) faults.push("no navigation");
    return faults;
}"""


@pytest.fixture(scope="module")
def slowed(lake):
    [finding] = lake("from mart_findings where kind = 'plan_regression' and instance_name = 'orders-pg'")
    return finding


def each_kind_of_page(tab, slowed):
    yield from tab.attributes("#pages a", "href")
    yield from ("instance/orders-pg", f"query/orders-pg/{slowed['query_id']}", "search?q=order")


def test_the_keyboard_reaches_the_evidence_and_the_focus_follows(tab, report):
    tab.open(report)
    tab.press("Tab", "Enter")
    for _ in range(20):
        tab.press("Tab")
        assert (focus := tab.js(FOCUS))["isSeen"], focus
        if tab.js("() => document.activeElement.matches('a.subject')"):
            break
    tab.press("Enter")
    assert tab.js(FOCUS)["card"] == tab.attributes(".sought", "id")[0]

    tab.go("queries")
    assert tab.js("() => document.activeElement.tagName") == "H1"
    before = len(tab.texts("#card-slowdowns tbody"))
    tab.js("() => document.querySelector('#card-slowdowns .more button').focus()")
    tab.press("Enter")
    assert tab.js(
        "at => document.querySelectorAll('#card-slowdowns tbody')[at].contains(document.activeElement)",
        before,
    )
    assert tab.js(FOCUS)["isSeen"]


def test_the_keyboard_reads_a_chart(tab, report, lake, slowed, newest):
    tab.open(report, f"query/orders-pg/{slowed['query_id']}?at=query_calls")
    tab.press("Tab", "End", "ArrowLeft", "ArrowLeft")
    day = newest - timedelta(2)
    [row] = lake(
        "from fct_query_daily where (instance_id, query_id, dt) = (?, ?, ?)",
        slowed["instance_id"],
        slowed["query_id"],
        day,
    )
    assert tab.js(FOCUS)["isSeen"]
    assert tab.attributes(":focus", "aria-valuetext") == [f"{units.day(day)}: Calls {row['delta_calls']:,}"]
    assert tab.texts("#card-query_latency .legend b") == [f"{row['avg_latency_ms']:.3g} ms"]


def test_every_page_fits_a_phone(tab, report, slowed):
    tab.open(report, width=390)
    tab.click("#toggle-filters")
    for page in each_kind_of_page(tab, slowed):
        tab.go(page)
        assert tab.js(PHONE_FAULTS) == [], page


@pytest.mark.parametrize("width", [900, 1024, 1180])
def test_no_page_is_wider_than_a_tablet_or_a_small_laptop(chromium, report, slowed, width):
    chromium.open(report, width=width)
    for page in each_kind_of_page(chromium, slowed):
        chromium.go(page)
        assert chromium.js("() => document.documentElement.scrollWidth") <= width, page


def printed(tab):
    return "".join("".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(tab.pdf())).pages)


def test_paper_has_every_finding_and_the_whole_of_a_query(tab, report, odd_report, lake):
    tab.open(report)
    listed = len(tab.texts("#card-findings li"))
    paper = printed(tab)
    assert [
        row for row in lake("select finding_id from mart_findings") if row["finding_id"] not in paper
    ] == []
    assert "Showing" not in paper
    assert len(tab.texts("#card-findings li")) == listed

    tab.open(odd_report, "search?q=the_end")
    tab.click("td.query a")
    paper = printed(tab)
    assert all(f"column_{number}" in paper for number in range(200)) and "the_end" in paper


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_axe_finds_nothing_serious_in_either_theme(chromium, report, slowed, theme, width):
    chromium.page.emulate_media(color_scheme=theme)
    chromium.open(report, width=width)
    red = chromium.js("() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (red < 50) is (theme == "dark")
    chromium.js(browsers.node_file("axe-core/axe.min.js"))
    script = """async () => (await axe.run({resultTypes: ["violations"]})).violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .map(each => [each.id, each.nodes[0].html, each.nodes[0].failureSummary])"""
    for page in each_kind_of_page(chromium, slowed):
        chromium.go(page)
        assert chromium.js(script) == [], page
