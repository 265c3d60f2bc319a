import re
import shutil
from dataclasses import replace
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elt.archive.index import read_index
from elt.transform.models import published_models
from gate.ledger import read_ledger
from gate.results import Axis, Level
from lakehouse.answers.explain.columns import Tracer
from lakehouse.answers.explain.project import load_project
from lakehouse.config.settings import load_settings
from tests.support import services
from tests.support.small_lake import command

pytestmark = pytest.mark.slow
on_the_demo = pytest.mark.xdist_group("demo")


@pytest.fixture
def explain(capsys, tmp_path, demo_lake):
    """With no warehouse and no source."""
    env = demo_lake.env | {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_SOURCE_URL": ""}
    target = load_settings(env).dbt.target
    target.mkdir(parents=True)
    shutil.copy(demo_lake.settings.dbt.target / "manifest.json", target)
    return lambda *args: command(capsys, env, "explain", *map(str, args))


def section(outcome, title):
    assert outcome.status == 0, outcome.err
    return outcome.out.partition(f"\n{title}")[2].partition("\n\n")[0]


@on_the_demo
def test_a_days_number_leads_back_to_its_objects_ids_gate_and_run(explain, demo_lake):
    [row] = demo_lake.rows(
        "from fct_query_daily join dim_instance using (instance_id) join pipeline_published_days using (dt) "
        "where query_id like '-%' and avg_latency_ms > 0 order by dt desc, query_id limit 1"
    )
    day, instance = row["dt"], row["instance_id"]
    which = ("--instance", row["instance_name"], "--query-id", row["query_id"], "--day", day)
    outcome = explain("fct_query_daily", *which, "--column", "avg_latency_ms")

    assert float(section(outcome, "Matching rows: 1\n").split()[-1]) == row["avg_latency_ms"]
    assert re.search("fct_query_hourly.*stg_query_snapshot", section(outcome, "Models"))
    columns = section(outcome, "Source columns")
    assert "calls" in columns and "total_time_ms" in columns and "query_text" not in columns
    listed = re.findall(r"^(raw/\S+) +(\d+) +(\d+) to (\d+)", outcome.out, re.MULTILINE)
    assert [key for key, *_ in listed] == [
        f"raw/query_snapshot/dt={each}/instance_id={instance}/part-000.parquet"
        for each in (day, day - timedelta(days=1))
    ]
    for key, *numbers in listed:
        ids = pq.read_table(pa.BufferReader(demo_lake.settings.store.read(key)[0]))["id"].to_pylist()
        assert list(map(int, numbers)) == [len(ids), min(ids), max(ids)]
    assert re.search(rf"{day}.* passed +PASS", section(outcome, "Gate"))
    assert re.search(rf"{day} +{row['run_id']} .* {row['lake_version']}$", section(outcome, "Published"))
    assert "has changed" not in outcome.out


@on_the_demo
def test_a_verdict_shows_its_reason_every_day_behind_it_and_the_gates_warnings(explain, demo_lake):
    [row] = demo_lake.rows("from mart_uptime_slo order by instance_id limit 1")
    [silent] = demo_lake.rows("from pipeline_day_status where gate_detail like '%in health_sample%' limit 1")
    brief, whole = (
        explain("mart_uptime_slo", "--instance", row["instance_id"], *all_) for all_ in ([], ["--all"])
    )
    assert row["reason"] in section(brief, "Matching rows") and "--all lists them" in brief.out
    store = demo_lake.settings.store
    assert set(re.findall(r"^raw/health\S+", whole.out, re.MULTILINE)) == {
        key for key in store.tags("raw/health_sample") if f"/instance_id={row['instance_id']}/" in key
    }
    assert re.search(rf"{silent['gate_status']} in health_sample", section(whole, "Gate"))
    assert "the whole table" in section(whole, "Published")


@on_the_demo
def test_it_says_when_the_archive_has_moved_on_and_why_a_day_is_held(explain, demo_lake, monkeypatch):
    day = demo_lake.today - timedelta(days=1)

    def with_late_rows(store, spec):
        index = read_index(store, spec)
        index.days[day] = replace(index.day(day), content="later")
        return index

    result = read_ledger(demo_lake.settings.store)[day]
    held = {
        day.replace(year=2000): replace(result, axes={Axis.FRESHNESS: Level.FAIL}, detail="it ends at noon")
    }
    monkeypatch.setattr("lakehouse.answers.explain.archived.read_index", with_late_rows)
    assert f"has changed since the publish, for {day}" in explain("fct_uptime_daily", "--day", day).out
    monkeypatch.setattr("lakehouse.answers.explain.walk.read_ledger", lambda store: held)
    outcome = explain("fct_uptime_daily", "--day", *held)
    assert outcome.status == 1 and "The gate holds it: it ends at noon" in outcome.err


@on_the_demo
@pytest.mark.parametrize(
    ("args", "status", "named"),
    [
        ("fct_query_dayly", 64, "nearest are: fct_query_daily"),
        ("pipeline_run_log", 64, "does not come from the archive"),
        ("fct_query_daily --column delta_call", 64, "nearest are: delta_calls"),
        ("fct_query_daily --instance order-pg", 64, "nearest are: orders-pg"),
        ("mart_uptime_slo --query-id 1", 64, "Leave out --query-id"),
        ("fct_query_daily --query-id '||true||'", 1, "No row"),
    ],
)
def test_a_question_with_no_answer_gets_one_line(explain, args, status, named):
    outcome = explain(*args.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1) and named in outcome.err


@on_the_demo
def test_every_published_column_can_be_traced_and_every_number_has_a_source(demo_lake):
    project = load_project(demo_lake.settings.dbt)
    tracer = Tracer(project)
    for table in published_models(demo_lake.settings.dbt):
        assert tracer.columns(table.name) and set(tracer.columns(table.name)) == set(table.columns)
        for column, (type_, _) in table.columns.items():
            sources = {node for node, _ in tracer.trace(table.name, column)} & project.sources.keys()
            assert sources <= set(project.upstream(table.name))
            assert sources or type_ == "VARCHAR", (table.name, column)


def test_with_the_home_gone_the_project_is_compiled_once_and_again_when_it_changes(tmp_path, monkeypatch):
    models = tmp_path / "project" / "models"
    models.mkdir(parents=True)
    (models.parent / "dbt_project.yml").write_text("name: tiny\nprofile: lakehouse\n")
    (models / "a.sql").write_text("select {{ 1 + 1 }} as n")
    env = {"LAKEHOUSE_HOME": str(tmp_path / "home"), "LAKEHOUSE_DBT_PROJECT": str(models.parent)}
    dbt = load_settings(env).dbt
    assert load_project(dbt).models["a"].sql == "select 2 as n"
    with monkeypatch.context() as patch:
        patch.delattr("lakehouse.answers.explain.project.run_dbt")
        assert list(load_project(dbt).models) == ["a"]
    (models / "b.sql").write_text("from {{ ref('a') }}")
    assert load_project(dbt).upstream("b") == ["b", "a"] and not dbt.warehouse.exists()


def test_the_lineage_site_opens_on_our_overview_and_asks_nothing_of_the_network(capsys, tmp_path):
    from playwright.sync_api import sync_playwright

    chromium, site = services.program("chromium"), tmp_path / "lineage.html"
    assert command(capsys, {"LAKEHOUSE_HOME": str(tmp_path)}, "docs").out == f"{site}\n"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, asked = browser.new_page(offline=True), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(site.as_uri(), timeout=120_000)
        overview = page.locator(".app-content", has=page.get_by_role("heading", name="DBTower lakehouse"))
        overview.get_by_role("link", name="fct_query_daily").click(timeout=120_000)
        row = page.locator("tr", has_text="avg_latency_ms").first.inner_text(timeout=120_000)
        browser.close()
    assert "DOUBLE" in row and "Mean time per call" in row
    assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
