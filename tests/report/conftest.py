"""The reports that the tests open, and the browsers that they open them in."""

from datetime import timedelta

import pytest

from benchmarks.wide_lake import alter
from publish.lake import connect
from publish.report import render
from publish.report.content import read_content
from tests.report.odd import HELD, HOSTILE, LONG_QUERY
from tests.support import browsers


@pytest.fixture(scope="package")
def chromium_browser():
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def firefox_tab():
    with browsers.firefox() as tab:
        yield tab


@pytest.fixture
def chromium(chromium_browser):
    """The report must ask for nothing but itself, and raise no error and no dialog."""
    with chromium_browser.new_context(
        offline=True, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        tab = browsers.Chromium(context.new_page())
        yield tab
    assert tab.trouble == []


@pytest.fixture
def firefox(firefox_tab):
    firefox_tab.trouble.clear()
    yield firefox_tab
    assert firefox_tab.trouble == []


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def lake(demo):
    """Runs a query on the demo's lake."""
    with connect(demo.settings.lake) as con:
        yield lambda query, *values: con.execute(query, values).to_arrow_table().to_pylist()


@pytest.fixture(scope="package")
def report(demo):
    return demo.settings.home / "report.html"


@pytest.fixture(scope="package")
def newest(demo):
    return demo.today - timedelta(1)


@pytest.fixture(scope="package")
def odd_report(demo, newest, tmp_path_factory):
    """Of the demo with markup in every text, long queries, and two held days."""
    path = tmp_path_factory.mktemp("report") / "odd.html"
    texts = (
        "instance_name",
        "title",
        "reason",
        "subject",
        "param_name",
        "event_label",
        "team_label",
        "mark_text",
    )
    changes = {name: f"$${HOSTILE}$$ || {name}" for name in (*texts, "new_plan_shape", "query_id")}
    with connect(demo.settings.lake) as con:
        alter(con, changes | dict.fromkeys(("query_text", "masked_text"), f"$${LONG_QUERY}$$"))
        held = f"date '{newest}' - dt in {HELD}"
        con.execute(
            f"create temp table pipeline_day_status as select * replace (if({held}, 'held', state) as state, "
            f"if({held}, 'FAIL', gate_completeness) as gate_completeness, "
            f"if({held}, 'silent: wiki-mysql, crm-mssql', null) as gate_detail) from pipeline_day_status"
        )
        path.write_text(render(read_content(con, {})), "utf-8")
    return path
