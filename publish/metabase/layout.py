"""Builds a dashboard's filters and grid, and keeps the cards and filters that the user has added."""

from collections.abc import Mapping, Sequence

from publish.dashboards.model import Kind
from publish.dashboards.sql import DATE_FILTERS, FILTERS
from publish.dashboards.words import ENGINES
from publish.metabase.api import Json
from publish.metabase.cards import Question, column_key, filter_type, target

_WIDTH = 24
_CLICKS = {Kind.INSTANCE: "instance", Kind.QUERY_ID: "query"}
# PUT refuses the other fields that GET gives.
_DASHCARD_FIELDS = (
    *("id", "card_id", "action_id", "dashboard_tab_id", "row", "col", "size_x", "size_y"),
    *("parameter_mappings", "visualization_settings", "inline_parameters"),
)


def dashboard_fields(
    shown: Sequence[Question], ids: Mapping[str, int], ours: set[int], instance_list: int, current: Json
) -> Json:
    """The body of the dashboard's PUT.

    `ids` has each question's card id, `ours` also those of earlier releases, and `current` is what GET gave.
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
        | _wiring(question, ids[question.key], filters)
        | cell
        for number, (question, cell) in enumerate(zip(shown, _grid(shown), strict=True), 1)
    ]
    _move_below([dashcard for dashcard in theirs if dashcard.get("dashboard_tab_id") == first_tab], dashcards)
    their_filters = [p for p in current.get("parameters") or [] if p["id"] not in FILTERS]
    return {
        "width": "full",
        "parameters": [*(_parameter(name, instance_list) for name in filters), *their_filters],
        "tabs": tabs,
        "dashcards": [*dashcards, *theirs],
    }


def _grid(shown: Sequence[Question]) -> list[Json]:
    cells: list[Json] = []
    for card in (question.card for question in shown):
        width = _WIDTH // 2 if card.half_width else _WIDTH
        height = 7 if card.is_chart or card.half_width else 2 + min(card.rows, 8)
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


def _wiring(question: Question, card: int, filters: list[str]) -> Json:
    clicks = {
        column_key(column.name): {"click_behavior": _sets_filter(column.name, name)}
        for column in question.card.columns
        if (name := _CLICKS.get(column.kind, "")) in filters
    }
    return {
        "card_id": card,
        "parameter_mappings": [
            {"parameter_id": name, "card_id": card, "target": target(name)} for name in question.filters
        ],
        "visualization_settings": {"column_settings": clicks} if clicks else {},
    }


def _sets_filter(column: str, name: str) -> Json:
    source = {"type": "column", "id": column, "name": column}
    mapping = {"id": name, "source": source, "target": {"type": "parameter", "id": name}}
    return {"type": "crossfilter", "parameterMapping": {name: mapping}}


def _parameter(name: str, instance_list: int) -> Json:
    kind = filter_type(name)
    parameter = {
        "id": name,
        "name": FILTERS[name],
        "slug": name,
        "type": kind,
        "sectionId": kind.split("/")[0],
        # A filter on a SQL variable would otherwise take one value only.
        "isMultiSelect": name not in DATE_FILTERS,
    }
    field = ["field", "instance_name", {"base-type": "type/Text"}]
    sources = {
        "instance": ("card", {"card_id": instance_list, "value_field": field}),
        "engine": ("static-list", {"values": [list(pair) for pair in ENGINES.items()]}),
    }
    if name not in sources:
        return parameter
    source, config = sources[name]
    return parameter | {
        "values_query_type": "list",
        "values_source_type": source,
        "values_source_config": config,
    }
