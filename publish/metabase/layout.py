"""Builds a dashboard's grid, and keeps the cards and filters that the user has added."""

from collections.abc import Mapping, Sequence

from publish.dashboards.model import Display, Kind, Scope
from publish.dashboards.sql import FILTERS
from publish.metabase.api import Json
from publish.metabase.cards import Question, target
from publish.metabase.filters import filter_id, parameters
from publish.metabase.links import click_behaviours

_WIDTH = 24
# PUT refuses the other fields that GET gives.
_DASHCARD_FIELDS = (
    *("id", "card_id", "action_id", "dashboard_tab_id", "row", "col", "size_x", "size_y"),
    *("parameter_mappings", "visualization_settings", "inline_parameters"),
)


def dashboard_fields(
    shown: Sequence[Question],
    ids: Mapping[str, int],
    ours: set[int],
    instance_list: int,
    current: Json,
    pages: Mapping[Scope, int] | None = None,
) -> Json:
    """The body of the dashboard's PUT.

    `ids` has each question's card id, `ours` also those of earlier releases, and `current` is what GET gave.
    `pages` has the ids of the dashboards that a click can lead to.
    """
    filters = [name for name in FILTERS if any(name in question.filters for question in shown)]
    tabs = [{"id": tab["id"], "name": tab["name"]} for tab in current.get("tabs", [])]
    first_tab = tabs[0]["id"] if tabs else None
    wanted = {ids[question.key] for question in shown}
    placed: dict[int, int] = {}
    theirs = []
    for dashcard in sorted(current.get("dashcards", []), key=lambda dashcard: dashcard["id"]):
        if dashcard["card_id"] in wanted and dashcard["card_id"] not in placed:
            placed[dashcard["card_id"]] = dashcard["id"]
        elif dashcard["card_id"] in ids.values() or dashcard["card_id"] not in ours:
            series = [{"id": card["id"]} for card in dashcard.get("series") or []]
            theirs.append(
                {name: dashcard[name] for name in _DASHCARD_FIELDS if name in dashcard} | {"series": series}
            )
    dashcards = [
        # Metabase creates a dashcard whose id is negative.
        {"id": placed.get(ids[question.key], -number), "dashboard_tab_id": first_tab}
        | _wiring(question, ids[question.key], filters, pages or {})
        | cell
        for number, (question, cell) in enumerate(zip(shown, _grid(shown), strict=True), 1)
    ]
    _move_below([dashcard for dashcard in theirs if dashcard.get("dashboard_tab_id") == first_tab], dashcards)
    return {
        "width": "full",
        "parameters": parameters(filters, shown[0].card.scope, instance_list, current, theirs),
        "tabs": tabs,
        "dashcards": [*dashcards, *theirs],
    }


def _grid(shown: Sequence[Question]) -> list[Json]:
    cells: list[Json] = []
    for card in (question.card for question in shown):
        width = _WIDTH // 2 if card.half_width else _WIDTH
        rows = 1 if card.display is Display.FACTS else card.rows
        has_sentences = any(column.kind in (Kind.NOTE, Kind.CODE) for column in card.columns)
        height = 7 if card.is_chart or card.half_width else 2 + min(rows + has_sentences, 8)
        row, col = (cells[-1]["row"], cells[-1]["col"] + cells[-1]["size_x"]) if cells else (0, 0)
        if col + width > _WIDTH:
            row, col = _bottom(cells), 0
        cells.append({"row": row, "col": col, "size_x": width, "size_y": height})
    return cells


def _bottom(cells: Sequence[Json]) -> int:
    return int(max(cell["row"] + cell["size_y"] for cell in cells))


def _move_below(theirs: list[Json], dashcards: list[Json]) -> None:
    if theirs:
        shift = max(0, _bottom(dashcards) - min(dashcard["row"] for dashcard in theirs))
        for dashcard in theirs:
            dashcard["row"] += shift


def _wiring(question: Question, card_id: int, filters: list[str], pages: Mapping[Scope, int]) -> Json:
    card = question.card
    settings: Json = {"card.title": card.title} if card.scope is not Scope.FLEET else {}
    if clicks := click_behaviours(card, filters, pages):
        settings["column_settings"] = clicks
    # On an instance's dashboard, that leaves only the evidence for the finding that was clicked.
    if card.optional or card.scope is Scope.INSTANCE:
        settings["card.hide_empty"] = True
    return {
        "card_id": card_id,
        "parameter_mappings": [
            {"parameter_id": filter_id(name), "card_id": card_id, "target": target(name)}
            for name in question.filters
        ],
        "visualization_settings": settings,
    }
