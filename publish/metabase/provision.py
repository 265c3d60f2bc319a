"""Creates or updates Metabase's database, permissions, collections, cards and dashboards."""

from publish.compare.dashboard import comparison_dashboard
from publish.dashboards import load_dashboards
from publish.dashboards.model import Dashboard, Scope
from publish.metabase.api import Api, Json
from publish.metabase.cards import Question, card_fields, questions
from publish.metabase.connection import SIGNATURE
from publish.metabase.filters import INSTANCE_LIST
from publish.metabase.headers import header
from publish.metabase.layout import dashboard_fields
from publish.metabase.owned import find_ours, save
from publish.metabase.permissions import limit_sql_to_administrators

_NAME = "DBTower lakehouse"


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

    shown = dashboard_questions()
    instances = Question(INSTANCE_LIST.key, INSTANCE_LIST, INSTANCE_LIST.sql)
    cards = find_ours(api, "card")
    ids = {
        question.key: save(
            api, "card", cards, question.key, card_fields(question, database), {"collection_id": shelf}
        )
        for question in dict.fromkeys(
            [instances, *(question for each in shown.values() for question in each)]
        )
    }
    ours = {*ids.values(), *(card["id"] for card in cards.values())}

    def save_board(position: int, board: Dashboard, fields: Json) -> int:
        place = {
            "collection_id": apart if board.apart else home,
            "collection_position": 1 if board.apart else position,
        }
        fields |= {"name": board.title, "description": board.question}
        return save(api, "dashboard", boards, board.key, fields, place)

    # A link names its dashboard by id, so every dashboard must exist before any is laid out.
    boards = find_ours(api, "dashboard")
    board_ids = {board: save_board(position, board, {}) for position, board in enumerate(shown, 1)}
    pages: dict[Scope, int] = {
        board.scope: number for board, number in board_ids.items() if board.scope is not Scope.FLEET
    }
    for board, number in board_ids.items():
        current = api.call("GET", f"dashboard/{number}")
        fields = dashboard_fields(shown[board], ids, ours, ids[instances.key], current, pages)
        api.call("PUT", f"dashboard/{number}", fields)

    _trash_the_rest(api, boards, cards, set(board_ids.values()), set(ids.values()))
    return {board.title: f"{api.url}/dashboard/{number}" for board, number in board_ids.items()}


def dashboard_questions() -> dict[Dashboard, list[Question]]:
    """Each dashboard's questions, from top to bottom."""
    return {
        board: [each for card in (*header(board), *board.cards) for each in questions(card)]
        for board in (*load_dashboards(), comparison_dashboard())
    }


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


def _trash_the_rest(
    api: Api, boards: dict[str, Json], cards: dict[str, Json], kept_boards: set[int], kept_cards: set[int]
) -> None:
    """Trash what an earlier release made and this one no longer has, but for cards that the user shows."""
    dropped = {board["id"] for board in boards.values()} - kept_boards
    for board in boards.values():
        if board["id"] in dropped and not board["archived"]:
            api.call("PUT", f"dashboard/{board['id']}", {"archived": True})
    for card in cards.values():
        if card["id"] not in kept_cards and not card["archived"]:
            shown_on = {board["id"] for board in api.call("GET", f"card/{card['id']}/dashboards")}
            if shown_on <= dropped:
                api.call("PUT", f"card/{card['id']}", {"archived": True})
