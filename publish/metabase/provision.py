"""Creates or updates Metabase's database, permissions, collections, cards and dashboards."""

from publish.dashboards import load_dashboards
from publish.dashboards.model import Card, Column, Display, Kind, Stroke
from publish.metabase.api import Api, Json
from publish.metabase.cards import Question, card_fields, questions
from publish.metabase.connection import SIGNATURE
from publish.metabase.layout import dashboard_fields
from publish.metabase.owned import find_ours, save
from publish.metabase.permissions import limit_sql_to_administrators

_NAME = "DBTower lakehouse"
_INSTANCES = Card(
    key="instances",
    title="Instances",
    about="The names that the Instance filter offers.",
    display=Display.TABLE,
    sql="select distinct instance_name from dim_instance order by instance_name",
    columns=(Column("instance_name", "Instance", Kind.INSTANCE, Stroke.LINE),),
    empty="",
)


def provision(api: Api, details: Json) -> dict[str, str]:
    """Return each dashboard's address, by its title."""
    saved = _save_database(api, details)
    limit_sql_to_administrators(api, saved)
    database = int(saved["id"])
    collections = find_ours(api, "collection")

    def collection(key: str, name: str, about: str, parent: int | None) -> int:
        return save(
            api, "collection", collections, key, {"name": name, "description": about}, {"parent_id": parent}
        )

    home = collection("home", _NAME, "Answers about the fleet. Start with Findings.", None)
    apart = collection("operations", "Pipeline", "The health of the pipeline itself.", home)
    shelf = collection("cards", "Cards", "What the dashboards are made of. Duplicate one to change it.", home)

    shown = {board: [each for card in board.cards for each in questions(card)] for board in load_dashboards()}
    instances = Question(_INSTANCES.key, _INSTANCES, _INSTANCES.sql)
    cards = find_ours(api, "card")
    ids = {
        question.key: save(
            api, "card", cards, question.key, card_fields(question, database), {"collection_id": shelf}
        )
        for question in [instances, *(question for each in shown.values() for question in each)]
    }
    ours = {*ids.values(), *(card["id"] for card in cards.values())}

    boards, addresses = find_ours(api, "dashboard"), {}
    for position, (board, each) in enumerate(shown.items(), 1):
        current = api.call("GET", f"dashboard/{boards[board.key]['id']}") if board.key in boards else {}
        fields = dashboard_fields(each, ids, ours, ids[instances.key], current)
        fields |= {"name": board.title, "description": board.question}
        place = {
            "collection_id": apart if board.apart else home,
            "collection_position": 1 if board.apart else position,
        }
        addresses[board.title] = (
            f"{api.url}/dashboard/{save(api, 'dashboard', boards, board.key, fields, place)}"
        )

    _trash_the_rest(api, "dashboard", boards, {board.key for board in shown})
    _trash_the_rest(api, "card", cards, set(ids))
    return addresses


def _save_database(api: Api, details: Json) -> Json:
    ours = [
        database
        for database in api.call("GET", "database")["data"]
        if SIGNATURE in str((database.get("details") or {}).get("init_sql"))
    ]
    if not ours:
        # A full sync would scan every fact each day, for the values of filters that nobody uses.
        fields = {"name": _NAME, "engine": "duckdb", "details": details, "is_full_sync": False}
        return dict(api.call("POST", "database", fields))
    database: Json = min(ours, key=lambda each: each["id"])
    api.call("PUT", f"database/{database['id']}", {"details": details})
    # New tables and columns, with their descriptions, which the driver reads from the lake's comments.
    api.call("POST", f"database/{database['id']}/sync_schema")
    return database


def _trash_the_rest(api: Api, model: str, ours: dict[str, Json], kept: set[str]) -> None:
    """Trash the items that an earlier release made and this one no longer has."""
    for key, item in ours.items():
        if key not in kept and not item["archived"]:
            api.call("PUT", f"{model}/{item['id']}", {"archived": True})
