"""Every card on the demo lake, through JDBC, with the role and key that Metabase is given."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from elt.transform import warehouse
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import load_settings
from publish.dashboards.model import Scope
from publish.lock import locked
from publish.metabase.api import signed_in
from publish.metabase.cards import card_fields, column_key, questions
from publish.metabase.connection import connection_details
from publish.metabase.provision import provision
from publish.publish import publish
from tests.dashboards.lake_copy import copy_of
from tests.dashboards.reader import create_reader, metabase_env
from tests.support.cards import QUESTIONS, Cards
from tests.support.metabase import FakeMetabase
from tests.support.metabase_browser import Page
from tests.support.metabase_driver import MAX_ROWS, substitute

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


@pytest.fixture(scope="module")
def metabase(demo_lake):
    with FakeMetabase() as fake:
        env = demo_lake.env | metabase_env(fake.url)
        create_reader(env)
        settings = load_metabase_settings(load_settings(env))
        with signed_in(settings.site) as api:
            provision(api, connection_details(settings.reader_for_metabase))
        yield fake


@pytest.fixture(scope="module")
def cards(metabase):
    return Cards(metabase)


@pytest.fixture(scope="module")
def open_dashboard(metabase, demo_lake):
    demo_copy = copy_of(demo_lake)

    def run(native, values):
        sql, parameters = substitute(native, values)
        return demo_copy.execute(sql, [value for _, value in parameters]).to_arrow_table().to_pylist()

    def opened(title, **filters):
        [number] = [number for number, board in metabase.items["dashboard"].items() if board["name"] == title]
        return Page(metabase, run, f"/dashboard/{number}?{urlencode(filters)}")

    return opened


def cells(tiles):
    return [cell for tile in tiles for row in tile.rows for cell in row.values()]


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.key)
def test_a_card_answers_through_jdbc_and_its_settings_fit_its_columns(cards, question):
    is_other_evidence = "kind" in question.filters and not question.card.evidence_for
    assert cards.check(question) or question.card.optional or is_other_evidence


def test_every_finding_leads_to_its_evidence(open_dashboard, demo_lake):
    listed = open_dashboard("Findings")["What to do today"]
    findings = {each["finding_id"]: each for each in demo_lake.rows("from mart_findings")}
    assert {row["finding_id"] for row in listed.rows} == set(findings)
    for row in {(each["link_kind"], each["topic"]): each for each in listed.rows}.values():
        finding, page = findings[row["finding_id"]], listed.click(row, "topic")
        header, own, *evidence = page.shown

        assert header.rows[0]["instance_name"] == finding["instance_name"]
        assert {each["link_kind"] for each in own.rows} == {finding["kind"]}
        assert finding["reason"] in cells([own]) and 1 <= len(evidence) <= 4
        [source] = demo_lake.rows(
            f"select list(reason) as reasons from {finding['source_table']} "
            f"where instance_id = {finding['instance_id']}"
        )
        assert {finding["query_id"], *source["reasons"]} & set(cells(evidence)) - {None}, finding["kind"]


def test_a_query_leads_to_its_whole_text_its_plans_and_a_chart_that_marks_what_happened(
    open_dashboard, demo_lake
):
    [flip] = demo_lake.rows(
        "select flip.*, dim_query.masked_text as whole from mart_plan_regression as flip "
        "join dim_query using (instance_id, query_id) "
        "where verdict = 'REGRESSED' order by flipped_at desc limit 1"
    )
    first = flip["flip_dt"] - timedelta(10)
    flips = open_dashboard("Changes", **{"from": first})["Plan flips and regressions"]
    page = flips.click(next(row for row in flips.rows if row["reason"] == flip["reason"]), "query_id")

    assert page["This query"].rows[0]["query_text"] == flip["whole"]
    assert {flip["prev_plan_shape"], flip["new_plan_shape"]} <= set(cells([page["Plans"]]))
    days = {row["dt"]: row for row in page["Mean latency"].rows}
    assert min(days) == first
    assert [day for day, row in days.items() if row["flip"] is not None] == [flip["flip_dt"]]
    assert any(row["config"] is not None and "random_page_cost" in row["what"] for row in days.values())
    instance = page["This query"].click(page["This query"].rows[0], "instance_name")
    assert instance["This instance"].rows[0]["instance_name"] == flip["instance_name"]
    assert len(instance.shown) > 15


def test_every_link_takes_its_values_from_columns_and_filters_that_exist(metabase):
    boards, links = metabase.items["dashboard"], 0
    for board in boards.values():
        for dashcard in board["dashcards"]:
            settings = metabase.items["card"][dashcard["card_id"]]["visualization_settings"]
            sources = {
                "column": {each["name"] for each in settings.get("table.columns", [])},
                "parameter": {each["id"] for each in board["parameters"]},
            }
            clicks = dashcard["visualization_settings"].get("column_settings", {})
            for name in sources["column"] & {"instance_name", "query_id", "topic"}:
                is_own_name = (
                    board["name"] in ("Instance", "Query") and name == board["name"].lower() + "_name"
                )
                assert column_key(name) in clicks or is_own_name or board["name"] == "Query", (
                    board["name"],
                    name,
                )
            for link in (each["click_behavior"] for each in clicks.values()):
                links += 1
                for name, mapping in link["parameterMapping"].items():
                    assert mapping["source"]["id"] in sources[mapping["source"]["type"]]
                    assert name in {each["id"] for each in boards[link["targetId"]]["parameters"]}
    assert links > 30


def test_a_chart_with_more_points_than_metabase_keeps_loses_its_oldest(cards):
    chart = next(each.card for each in QUESTIONS if each.key == "stage_times")
    axis, series = chart.columns[:2]
    sql = f"select date '2020-01-01' + n::int as {axis.name}, n as {series.name} from range(3000) t(n)"
    [question] = questions(replace(chart, sql=sql, columns=(axis, series)))

    rows = cards.driver.run(card_fields(question, 1)["dataset_query"]["native"], {})["rows"]

    assert [value for _, value in rows] == list(range(3000 - MAX_ROWS, 3000))


def test_a_dashboards_cards_at_once_read_the_same_during_a_publish(cards, demo_lake):
    shown = [each for each in QUESTIONS if each.card.scope is Scope.QUERY]

    def dashboard():
        with ThreadPoolExecutor(8) as browser:
            return [len(result["rows"]) for result in browser.map(cards.result, shown)]

    def publish_again():
        with locked(demo_lake.settings.lake) as writer:
            dbt = demo_lake.settings.dbt
            return publish(writer, dbt.warehouse, warehouse.read_state(dbt), "again", everything=True)

    before = dashboard()
    with ThreadPoolExecutor(1) as pipeline:
        publishing = pipeline.submit(publish_again)
        while not publishing.done():
            assert dashboard() == before
    assert "fct_query_daily" in publishing.result().tables
    assert dashboard() == before


def test_the_schema_sync_finds_every_table_and_column_with_its_description(metabase, demo_lake):
    in_lake = demo_lake.rows(
        "select table_name, column_name from duckdb_columns() where database_name = 'lake'"
    )
    columns = [column for table in metabase.tables.values() for column in table["columns"]]

    assert sorted((c["table_name"], c["column_name"]) for c in columns) == sorted(
        tuple(c.values()) for c in in_lake
    )
    assert len(columns) > 300 and all(column["COLUMN_COMMENT"] for column in columns)
    assert all(table["description"] for table in metabase.tables.values())
