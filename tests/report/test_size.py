"""A large fleet's report stays small, and says what it left out. The benchmark times its opening."""

from datetime import timedelta

import pytest

from benchmarks.wide_lake import widen
from publish.dashboards import load_dashboards
from publish.lake import connect
from publish.report import render
from publish.report.blocks import Dataset, lay_out
from publish.report.content import read_content
from publish.report.scripts import read_asset
from tests.support import browsers


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_three_hundred_instances_and_a_year_stay_under_15_mb(chromium, firefox, demo, tmp_path):
    path = tmp_path / "wide.html"
    with connect(demo.settings.lake) as con:
        widen(con, instances=300, days=365, query_copies=2)
        [(findings,)] = con.execute("select count(*) from mart_findings").fetchall()
        [(name, query_id)] = con.execute(
            "select instance_name, query_id from fct_query_daily join dim_instance using (instance_id) "
            "where instance_name = 'reports-pg-20' group by all "
            "order by sum(delta_total_time_ms) desc limit 1"
        ).fetchall()
        page = render(read_content(con, {}))
    path.write_text(page, "utf-8")
    assert 10_000_000 < path.stat().st_size < 15_000_000
    assert page.count('<li><div class="who">') == findings

    for tab in (chromium, firefox):
        tab.open(path, f"instance/{name}")
        assert len(tab.attributes("#instance option", "value")) > 300
        assert f"{demo.today - timedelta(365)}.." in tab.attributes("#period option", "value")
        tab.click(f"#card-instance_queries a[href$='{query_id}']")
        assert tab.texts("#card-query_latency .plot svg")
        tab.go("search")
        assert "lakehouse queries TEXT" in tab.text(".left-out")


def test_rows_that_do_not_fit_are_counted_with_their_days():
    [card] = [card for board in load_dashboards() for card in board.cards if card.key == "outages"]
    rows = [{"instance": 7, "days": [day, day]} for day in range(1000, 600, -1)] + [
        {"instance": 8, "days": [1, 1]}
    ]
    [roomy, _], [tight, _] = (lay_out([Dataset(card, rows)], {}, {}, room) for room in (10**6, 100))
    assert '"cut":{"7":{"rows":80,"days":[601,680]}}' in roomy.text
    assert '"cut":{"7":{"rows":395,"days":[601,995]}}' in tight.text and '"instance":8' in tight.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("d3.min.js", "d3/dist/d3.min.js"), ("plot.min.js", "@observablehq/plot/dist/plot.umd.min.js")],
)
def test_the_libraries_in_the_report_are_the_pinned_releases(ours, theirs):
    assert read_asset("vendor", ours) == browsers.node_file(theirs)
