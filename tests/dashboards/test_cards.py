"""Every card on the demo lake, through the stand-in for Metabase, with the role and key that it is given."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from elt import days
from elt.transform import warehouse
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import load_settings
from publish.dashboards import load_dashboards
from publish.lock import locked
from publish.metabase.api import signed_in
from publish.metabase.cards import filter_type, questions, target
from publish.metabase.connection import connection_details
from publish.metabase.provision import provision
from publish.publish import publish
from tests.dashboards.reader import create_reader, metabase_env
from tests.support.metabase import FakeMetabase

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

QUESTIONS = [each for board in load_dashboards() for card in board.cards for each in questions(card)]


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
def ask(metabase):
    def rows(question, **filters):
        [card] = [each for each in metabase.items["card"].values() if each["name"] == question.card.title]
        given = [
            {"type": filter_type(name), "target": target(name), "value": value}
            for name, value in filters.items()
            if name in question.filters
        ]
        answer = metabase.call("POST", f"card/{card['id']}/query", {"parameters": given})
        assert answer["status"] == "completed", (question.key, filters, answer)
        names = [column.name for column in question.card.columns]
        return [dict(zip(names, row, strict=True)) for row in answer["data"]["rows"]]

    return rows


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.key)
def test_a_card_answers_and_heeds_each_of_its_filters(ask, demo_lake, question):
    everything = ask(question)
    assert everything
    [worst] = demo_lake.rows("from mart_query_regression where rank_in_fleet = 1")
    filters = {
        "instance": [worst["instance_name"]],
        "engine": [worst["engine"]],
        "query": [worst["query_id"]],
        "from": str(demo_lake.today - 20 * days.DAY),
        "to": str(demo_lake.today - 3 * days.DAY),
    }
    named = {row.get("instance_name") for row in ask(question, **filters)}
    assert named <= {worst["instance_name"], None}
    nothing = {name: ["it's nobody"] for name in ("instance", "engine", "query")}
    for name, value in (nothing | {"from": "2999-01-01", "to": "1999-01-01"}).items():
        if name in question.filters:
            rows = ask(question, **{name: value})
            said = [cell for row in rows for cell in row.values() if cell is not None]
            assert said in (
                [[]] if question.card.is_chart else [[question.card.empty], [question.card.unjudged]]
            )


def test_all_cards_at_once_read_the_same_during_a_publish(ask, demo_lake):
    def dashboard():
        with ThreadPoolExecutor(8) as browser:
            return [len(rows) for rows in browser.map(ask, QUESTIONS)]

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


def test_every_columns_description_reaches_metabases_connection(metabase):
    [driver] = metabase.drivers.values()
    columns = driver.execute("select comment from duckdb_columns() where database_name = current_database()")
    assert len(columns) > 300 and all(column["comment"] for column in columns)
