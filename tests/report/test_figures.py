"""What the pages say, against the lake."""

import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from publish.dashboards.model import Kind
from publish.report import units
from publish.report.scripts import read_asset

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

SIZES = {"ms": 1, "s": 1e3, "min": 6e4, "h": 3.6e6, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
FIGURE = re.compile(rf"(?<![\w.\-])(\d[\d,]*(?:\.\d+)?)(?: ({'|'.join(SIZES)}|hours?|days?)\b)?")


def figures_in(words):
    """Each figure's value, and how far its rounding may have moved it."""
    for digits, unit in FIGURE.findall(re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "", words)):
        size = SIZES.get(unit, 1)
        yield float(digits.replace(",", "")) * size, size * 10.0 ** -len(digits.partition(".")[2]), unit


def number(words):
    [(value, *_)] = figures_in(words)
    return value


def facts(tab, card):
    return dict(zip(tab.texts(f"#card-{card} dt"), tab.texts(f"#card-{card} dd"), strict=True))


def legend(tab, card):
    selector = f"#card-{card} .legend li:not(.when)"
    return dict(zip(tab.texts(f"{selector} > :is(span, a)"), tab.texts(f"{selector} > b"), strict=True))


def test_each_finding_reads_as_the_lake_has_it(chromium, report, lake):
    chromium.open(report)
    chromium.click("#card-findings .more button")
    chromium.click("#card-findings summary")
    findings = lake("from mart_findings order by state = 'acknowledged', priority")
    assert chromium.attributes("#card-findings li", "data-finding") == [row["finding_id"] for row in findings]
    for finding, words in zip(findings, chromium.texts("#card-findings li"), strict=True):
        words = " ".join(words.split())
        parts = [
            finding[name]
            for name in ("instance_name", "evidence", "reason", "action", "finding_id", "ack_reason")
        ]
        parts += [finding["severity"].title(), finding["state"].title()]
        parts.append(finding["since_dt"] and f"Since {units.day(finding['since_dt'])}")
        assert [
            part
            for part in parts
            if part and " ".join(part.split()).replace("`", "") not in words.replace("`", "")
        ] == []
    counts = lake(
        "select count(*) as n, severity from mart_findings where state != 'acknowledged' group by all"
    )
    assert set(chromium.texts("#card-findings .tally .pill")) == {
        f"{row['n']} {row['severity'].title()}" for row in counts
    }


# By kind of finding, what its sentence may quote besides its verdict. $1 is the instance, $2 the sentence.
GROUNDS = {
    "capacity": """
        select arg_max(total_bytes, dt) - arg_min(total_bytes, dt) from fct_size_daily
        where instance_id = $1 and contains($2, object_name)
            and dt >= try_cast(regexp_extract($2, 'most growth since (.{10})', 1) as date)
        group by object_name
        union all
        select max(step) from (
            select observed_bytes - lag(observed_bytes) over (order by dt) as step
            from mart_capacity_timeline where instance_id = $1
        )""",
    "query_regression": """
        select total_bytes, null from fct_size_daily where instance_id = $1 and contains($2, object_name)
        union all
        select null, max(dt) from fct_index_daily where instance_id = $1 and contains($2, index_name)
        group by index_name""",
    "config_impact": "from mart_plan_regression where instance_id = $1 and contains($2, query_id)",
    "unused_index": """
        select as_of_dt - unused_since_dt + 1 from mart_index_verdict
        where instance_id = $1 and reason = $2""",
}


def grounds_of(finding, lake):
    rows = lake(f"from {finding['source_table']} where instance_id = ?", finding["instance_id"])
    rows = [row for row in rows if finding["query_id"] in (None, row.get("query_id"))]
    if finding["kind"] in GROUNDS:
        rows += lake(GROUNDS[finding["kind"]], finding["instance_id"], finding["reason"])
    return [value for row in rows for value in row.values()]


def test_every_figure_and_day_in_a_finding_is_in_the_lake_s_rows(lake):
    checked, unfounded = 0, []
    for finding in lake("from mart_findings"):
        values = grounds_of(finding, lake)
        numbers = [float(value) for value in values if hasattr(value, "__float__")]
        days = {str(value)[:10] for value in values if isinstance(value, date)}
        # Quoted texts hold no figures, and the coverage that a verdict needs is a target.
        words = re.sub(r'"[^"]*"|a verdict needs \d+%', "", f"{finding['evidence']}; {finding['reason']}")
        for value, step, unit in figures_in(words):
            # The lake counts some times in hours and some in minutes.
            scales = (1, 1 / 24, 1 / 60) if unit.startswith(("day", "hour")) else (1,)
            if not any(abs(number * scale - value) < step for number in numbers for scale in scales):
                unfounded.append((value, words))
            checked += 1
        unfounded += [(day, words) for day in re.findall(r"\d{4}-\d\d-\d\d", words) if day not in days]
    assert unfounded == [] and checked > 200


def test_an_uptime_reads_the_same_in_its_cell_its_sentence_and_its_finding(chromium, report, lake):
    judged = lake("from mart_uptime_slo where slo_status in ('breach', 'at_risk')")
    assert len(judged) > 1
    for row in judged:
        chromium.open(report, f"instance/{row['instance_name']}")
        shown = facts(chromium, "instance_budget")
        assert 0 <= row["window_uptime_pct"] - number(shown["Up"]) < 0.001
        assert f"Up for {shown['Up']} of" in chromium.text("#card-instance_budget")
        assert shown["Since"] == units.day(row["since_dt"])
        for finding in lake(
            "from mart_findings where kind = 'availability' and instance_id = ?", row["instance_id"]
        ):
            assert finding["evidence"].startswith(f"{shown['Up']} up")


def test_an_instance_s_charts_and_heaviest_queries_are_those_of_the_chosen_days(
    chromium, report, lake, newest
):
    first, last = newest - timedelta(20), newest - timedelta(7)
    chromium.open(report, f"instance/accounts-mysql?from={first}&to={last}")
    own = "join dim_instance using (instance_id) where instance_name = 'accounts-mysql'"
    heaviest = lake(
        "select title, sum(delta_calls) as calls, sum(delta_total_time_ms)::double as time, "
        "(sum(latency_time_ms) / sum(latency_calls))::double as mean, "
        "100 * time / sum(time) over () as share, "
        "sum(delta_total_time_ms) filter (dt = $2)::double as last_day "
        f"from fct_query_daily join dim_query using (instance_id, query_id) {own} and dt between $1 and $2 "
        "group by title order by time desc",
        first,
        last,
    )
    assert chromium.texts("#card-instance_queries td.query") == [row["title"] for row in heaviest]
    shown = [number(cell) for cell in chromium.texts("#card-instance_queries td.figure")]
    for at, row in enumerate(heaviest):
        time, share, calls, mean = shown[4 * at : 4 * at + 4]
        assert calls == row["calls"]
        assert (time, mean) == pytest.approx((row["time"], row["mean"]), rel=0.007)
        assert share == pytest.approx(row["share"], abs=0.07)
    stack = {label: number(value) for label, value in legend(chromium, "instance_time").items()}
    assert list(stack)[:5] == [row["title"] for row in heaviest[:5]]
    assert sum(stack.values()) == pytest.approx(sum(row["last_day"] or 0 for row in heaviest), rel=0.005)
    [size] = lake(f"select total_bytes from fct_instance_size_daily {own} and dt = ?", last)
    assert number(legend(chromium, "instance_size")["Tables"]) == pytest.approx(
        size["total_bytes"], rel=0.005
    )


def test_an_instance_s_charts_share_one_axis_with_its_events(chromium, report):
    chromium.open(report, "instance/orders-pg")
    assert len(set(chromium.attributes("#card-timeline .plot", "aria-valuemax"))) == 1
    assert len(set(chromium.attributes("#card-timeline .plot svg", "width"))) == 1
    assert {"Database time", "Sessions waiting", "Size and forecast", "Uptime", "Backups"} <= set(
        chromium.texts(".lane h3")
    )
    assert {"Outage", "Config change", "Plan flip", "Mark"} <= set(
        chromium.text(".lanes .legend").split("\n")
    )
    assert "Forecast" in legend(chromium, "instance_size")


def test_the_fleet_s_chart_has_the_marks_of_the_chosen_instances(chromium, report, lake):
    [mark] = lake("from fct_mark where instance_name = 'orders-pg'")
    chromium.open(report)
    assert mark["mark_text"] in chromium.text("#card-fleet_time .happened")
    chromium.choose("#engine", "oracle")
    assert not chromium.texts("#card-fleet_time .lanes")


def test_an_index_s_statements_stand_apart_from_the_advice(chromium, report, lake):
    for index in lake(
        "from mart_index_verdict v semi join mart_findings f "
        "on subject = table_name || '.' || index_name and v.instance_id = f.instance_id"
    ):
        chromium.open(report, f"instance/{index['instance_name']}")
        chromium.js("() => document.querySelector('#card-instance_findings .more button')?.click()")
        shown = chromium.texts("#card-instance_findings .statement")
        statements = [index[f"{step}_statement"] for step in ("check", "hide", "drop")]
        assert {*filter(None, statements)} <= set(shown)


def test_the_fleet_s_chart_adds_up_the_chosen_instances(chromium, report, lake, newest):
    chromium.open(report, "findings?engine=mssql")
    [row] = lake(
        "select sum(delta_total_time_ms)::double as time "
        "from fct_query_daily join dim_instance using (instance_id) "
        "where engine = 'MSSQL' and dt = ?",
        newest,
    )
    assert number(legend(chromium, "fleet_time")["Database time"]) == pytest.approx(row["time"], rel=0.005)


def test_the_charts_write_a_value_as_the_tables_do(chromium):
    values = [0, 0.00123, 0.5, 1, 9.996, 99.5719, 99.96, 100, 999.4, 1024, 59_999, 1_234_567, 2.5e12]
    kinds = [Kind.BYTES, Kind.DURATION, Kind.LATENCY, Kind.COUNT, Kind.MINUTES, Kind.HOURS]
    cases = [(value, kind) for value in values for kind in kinds]
    cases += [(value, kind) for value in values if value <= 100 for kind in (Kind.UPTIME, Kind.PERCENT)]
    script = """async ([source, cases]) => {
        const { inWords } = await import("data:text/javascript," + encodeURIComponent(source));
        return cases.map(([value, kind]) => inWords(value, kind));
    }"""
    written = chromium.js(
        script, [read_asset("js", "format.js"), [[value, str(kind)] for value, kind in cases]]
    )
    assert written == [units.in_words(*case) for case in cases]


def test_a_time_is_written_in_the_zone_that_is_named():
    at, zone = datetime(2026, 10, 25, 0, 30), ZoneInfo("Europe/Berlin")
    assert units.in_words(at, Kind.TIME, zone) == "25 Oct 2026, 02:30 CEST"
    assert units.in_words(at + timedelta(hours=1), Kind.TIME, zone) == "25 Oct 2026, 02:30 CET"
    assert units.in_words(date(2026, 10, 25), Kind.DAY, zone) == "25 Oct 2026"
