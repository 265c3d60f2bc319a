"""Provisioning, against the stand-in for Metabase."""

import copy
import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

from elt.errors import LakehouseError
from lakehouse.appliance import dashboards as appliance
from lakehouse.config.settings import load_settings
from lakehouse.local.process import free_port
from publish.dashboards import load_dashboards
from publish.metabase import provision as provisioning
from publish.metabase.api import signed_in
from publish.metabase.connection import connection_details
from tests.dashboards.reader import create_reader, metabase_env
from tests.support.metabase import ADMINISTRATORS, ALL_USERS, NATIVE, FakeMetabase
from tests.support.small_lake import command, lake_env, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("provision")]


@pytest.fixture(scope="module")
def env(request, tmp_path_factory):
    env = lake_env(request, "servers", tmp_path_factory.mktemp("provision")) | metabase_env()
    write_lake(env, "create table unrelated (n int)")
    return env


@pytest.fixture(scope="module")
def settings(env):
    return create_reader(env)


@pytest.fixture
def metabase():
    with FakeMetabase() as fake:
        yield fake


@pytest.fixture
def provision(settings, metabase):
    def run(wait=0):
        with signed_in(replace(settings.site, url=metabase.url), wait) as api:
            provisioning.provision(api, connection_details(settings.reader))

    return run


def named(metabase, model, name):
    [item] = [item for item in metabase.items[model].values() if item["name"] == name]
    return item


def names(metabase):
    return {
        model: sorted(item["name"] for item in items.values() if not item["archived"])
        for model, items in metabase.items.items()
    }


def overlapping(dashboard):
    def cells(card):
        return {
            (card["row"] + y, card["col"] + x) for y in range(card["size_y"]) for x in range(card["size_x"])
        }

    return [
        pair for pair in itertools.combinations(dashboard["dashcards"], 2) if cells(pair[0]) & cells(pair[1])
    ]


def test_the_first_run_waits_for_metabase_and_sets_everything_up(metabase, provision, settings):
    metabase.starting_for = 2
    provision(wait=30)

    assert metabase.admin == (settings.site.email, settings.site.password)
    assert not metabase.sessions
    assert named(metabase, "database", "DBTower lakehouse")["details"]["read_only"] is True
    boards = {board["name"]: board for board in metabase.items["dashboard"].values()}
    assert list(boards) == [*(board.title for board in load_dashboards()), "Compare"]
    assert boards["Pipeline"]["collection_id"] != boards["Findings"]["collection_id"]
    filters = {each["slug"]: each["isMultiSelect"] for each in boards["Queries"]["parameters"]}
    assert filters.items() >= {"instance": True, "team": True, "from": False, "to": False}.items()
    for board in boards.values():
        assert overlapping(board) == []
        for dashcard in board["dashcards"]:
            tags = metabase.items["card"][dashcard["card_id"]]["dataset_query"]["native"]["template-tags"]
            slugs = {each["id"]: each["slug"] for each in board["parameters"]}
            assert [slugs[mapping["parameter_id"]] for mapping in dashcard["parameter_mappings"]] == list(
                tags
            )
            assert dashcard["col"] + dashcard["size_x"] <= 24


def test_a_second_run_undoes_edits_in_place_and_adds_nothing(metabase, provision):
    provision()
    before = copy.deepcopy(metabase.items)
    named(metabase, "card", "What to do today").update(name="Renamed", visualization_settings={})
    named(metabase, "dashboard", "Capacity")["dashcards"][0]["size_x"] = 3

    provision()

    assert metabase.items == before
    assert metabase.syncs == 1


def test_only_administrators_may_write_sql_until_they_grant_it(metabase, provision):
    analysts, guests = 3, 4
    metabase.groups |= {analysts: "Analysts", guests: "Guests"}
    metabase.fail_once = {"PUT permissions/graph"}
    with pytest.raises(LakehouseError, match="permissions/graph"):
        provision()
    [database] = metabase.items["database"]
    metabase.may_query[guests, database] = "no"
    metabase.may_query[ALL_USERS, 999] = NATIVE

    provision()

    assert metabase.may_query == {
        (ADMINISTRATORS, database): NATIVE,
        (ALL_USERS, database): "query-builder",
        (analysts, database): "query-builder",
        (guests, database): "no",
        (ALL_USERS, 999): NATIVE,
    }
    metabase.may_query[analysts, database] = NATIVE
    provision()
    assert metabase.may_query[analysts, database] == NATIVE


def test_a_connection_that_is_open_with_other_options_is_replaced(metabase, provision, settings):
    """DuckDB keeps the lake open in Metabase's process, and refuses the same path with other options."""
    storage = replace(settings.reader.storage, session_token="adds-a-setting")
    with signed_in(replace(settings.site, url=metabase.url)) as api:
        provisioning.provision(api, connection_details(replace(settings.reader, storage=storage)))

    provision()

    assert "session_token" not in str(named(metabase, "database", "DBTower lakehouse")["details"])
    assert list(metabase.tables) == ["unrelated"]


def test_the_users_own_are_left_alone_even_if_they_are_copies_of_ours(metabase, provision):
    provision()
    fields = {
        "card": ("What to do today", "dataset_query", "display", "visualization_settings"),
        "dashboard": ("Findings",),
        "collection": ("Cards",),
    }
    theirs = {}
    for model, (name, *more) in fields.items():
        ours = named(metabase, model, name)
        made = metabase.call("POST", model, {field: ours[field] for field in ("name", "description", *more)})
        theirs[model] = copy.deepcopy(metabase.items[model][made["id"]])
    before = names(metabase)

    provision()

    assert {model: metabase.items[model][item["id"]] for model, item in theirs.items()} == theirs
    assert names(metabase) == before


def test_what_the_user_added_to_our_dashboard_stays_and_is_not_covered(metabase, provision):
    provision()
    board = named(metabase, "dashboard", "Findings")
    note = {
        "id": -1,
        "row": 0,
        "col": 0,
        "size_x": 6,
        "size_y": 2,
        "visualization_settings": {"text": "Ours"},
    }
    added = {
        "tabs": [{"id": 900, "name": "First"}],
        "dashcards": [each | {"dashboard_tab_id": 900} for each in [*board["dashcards"], note]],
        "parameters": [*board["parameters"], {"id": "team", "type": "string/="}],
    }
    metabase.call("PUT", f"dashboard/{board['id']}", added)
    ids = [dashcard["id"] for dashcard in board["dashcards"]]

    provision()

    assert [dashcard["id"] for dashcard in board["dashcards"]] == ids
    assert board["dashcards"][-1]["visualization_settings"] == {"text": "Ours"}
    assert overlapping(board) == []
    assert (board["tabs"], board["parameters"]) == (added["tabs"], added["parameters"])


def test_ours_come_back_from_the_trash_but_stay_where_they_were_moved_to(metabase, provision):
    provision()
    before = names(metabase)
    card = load_dashboards()[1].cards[0].title
    for model, name in (("card", card), ("dashboard", "Changes"), ("collection", "Cards")):
        metabase.call("PUT", f"{model}/{named(metabase, model, name)['id']}", {"archived": True})
    named(metabase, "dashboard", "Findings")["collection_id"] = None

    provision()

    assert names(metabase) == before
    assert named(metabase, "dashboard", "Findings")["collection_id"] is None


def test_what_a_release_has_dropped_goes_to_the_trash(metabase, provision, monkeypatch):
    provision()
    findings = load_dashboards()[0]
    shown = provisioning.dashboard_questions()[findings][:2]
    monkeypatch.setattr(provisioning, "dashboard_questions", lambda: {findings: shown})

    provision()

    assert names(metabase)["dashboard"] == ["Findings"]
    assert names(metabase)["card"] == ["Instances", "What is shown", "What to do today"]
    assert len(named(metabase, "dashboard", "Findings")["dashcards"]) == 2


def test_what_the_release_made_is_upgraded_and_what_the_user_built_on_it_goes_on_working(metabase, provision):
    """The file is what release 0.1.0 left in the stand-in, without the cards' SQL and settings."""
    released = json.loads(Path(__file__).with_name("released_metabase.json").read_bytes())
    for model, items in released.items():
        metabase.items[model] = {item["id"]: item for item in items}
    queries, forecast = (
        named(metabase, "dashboard", "Queries"),
        named(metabase, "card", "History, forecast and limit"),
    )
    card = named(metabase, "card", "One query's history") | {"id": 1, "name": "Mine", "description": None}
    metabase.items["card"][1] = copy.deepcopy(card)
    cell = {"id": -1, "row": 90, "col": 0, "size_x": 6, "size_y": 4}
    wires = [{"parameter_id": "query", "card_id": 1, "target": ["variable", ["template-tag", "query"]]}]
    their_filter = {"id": "5b1f09c2", "name": "Team", "slug": "team", "type": "string/="}
    added = {
        "dashcards": [*queries["dashcards"], cell | {"card_id": 1, "parameter_mappings": wires}],
        "parameters": [*queries["parameters"], their_filter],
    }
    metabase.call("PUT", f"dashboard/{queries['id']}", added)
    theirs = metabase.call("POST", "dashboard", {"name": "Theirs"})["id"]
    metabase.call("PUT", f"dashboard/{theirs}", {"dashcards": [cell | {"card_id": forecast["id"]}]})

    provision()

    assert names(metabase)["dashboard"] == sorted(
        ["Theirs", "Compare", *(board.title for board in load_dashboards())]
    )
    assert named(metabase, "dashboard", "Queries") is queries and overlapping(queries) == []
    assert metabase.items["card"][1] == card and queries["dashcards"][-1]["parameter_mappings"] == wires
    slugs = [each["slug"] for each in queries["parameters"]]
    assert their_filter in queries["parameters"] and "query" in slugs and len(set(slugs)) == len(slugs) == 10
    assert not forecast["archived"] and named(metabase, "card", "One query's history")["archived"]
    for board, shown in provisioning.dashboard_questions().items():
        dashcards = named(metabase, "dashboard", board.title)["dashcards"]
        saved = [metabase.items["card"][each["card_id"]] for each in dashcards if each["card_id"] != 1]
        assert [each["dataset_query"]["native"]["query"] for each in saved] == [each.sql for each in shown]


@pytest.mark.parametrize("model", ["collection", "card", "dashboard"])
def test_a_run_that_is_cut_short_leaves_no_duplicate(metabase, provision, model):
    metabase.fail_once = {f"PUT {model}/:id"}
    with pytest.raises(LakehouseError, match=rf"PUT /api/{model}/\d+ \(500\): The application database"):
        provision()

    provision()

    assert all(len(set(listed)) == len(listed) for listed in names(metabase).values())


@pytest.mark.parametrize("columns", ["priority int", "priority int, finding_id text"])
def test_on_an_earlier_lake_its_cards_stay_until_the_next_run(env, settings, metabase, capsys, columns):
    write_lake(env, f"create table mart_findings ({columns})", "create table dim_instance (instance_id int)")
    try:
        outcome = command(capsys, env | {"LAKEHOUSE_METABASE_URL": metabase.url}, "provision")
        waits_for = appliance._obstacle(load_settings(env))
    finally:
        write_lake(env, "drop table mart_findings", "drop table dim_instance")

    assert outcome.status == 1 and not any(metabase.items.values())
    assert (
        "an earlier release" in waits_for and "Run `lakehouse run`" in waits_for and waits_for in outcome.err
    )


def test_a_card_that_fails_fails_the_command(env, settings, metabase, capsys):
    outcome = command(capsys, env | {"LAKEHOUSE_METABASE_URL": metabase.url}, "provision")

    assert outcome.status == 1
    assert "What to do today: Catalog Error: Table with name mart_findings does not exist" in outcome.err


@pytest.mark.parametrize(
    ("name", "value", "status", "words"),
    [
        ("ADMIN_PASSWORD", "another-password-2", 64, "did not take the login of admin@example.com"),
        ("ADMIN_PASSWORD", "", 64, "LAKEHOUSE_METABASE_ADMIN_PASSWORD is not set"),
        ("CATALOG_PASSWORD", "what?else", 64, "cannot take a ? or a ;"),
        ("CATALOG_PORT", "{closed}", 1, "Metabase refused POST /api/database"),
        ("URL", "http://127.0.0.1:{closed}", 1, "does not answer"),
        ("S3_ACCESS_KEY", "lakehouse", 64, "same as that of a login that can write"),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_is(
    env, settings, metabase, capsys, name, value, status, words
):
    metabase.admin = (settings.site.email, settings.site.password)
    env = env | {
        "LAKEHOUSE_METABASE_URL": metabase.url,
        f"LAKEHOUSE_METABASE_{name}": value.format(closed=free_port()),
    }

    outcome = command(capsys, env, "provision", "--wait=0")

    assert (outcome.status, words in outcome.err) == (status, True), outcome.err
    assert "100%" not in outcome.err


def test_the_embedded_mode_is_pointed_to_the_report(tmp_path, capsys):
    outcome = command(capsys, {"LAKEHOUSE_HOME": str(tmp_path)}, "provision")

    assert outcome.status == 64
    assert "lakehouse report" in outcome.err
