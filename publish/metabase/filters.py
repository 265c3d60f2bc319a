"""A dashboard's filters in Metabase: ours, and beside them those that the user has added."""

from collections.abc import Sequence

from publish.dashboards import load_dashboards
from publish.dashboards.model import Card, Column, Display, Kind, Scope, Stroke
from publish.dashboards.sql import FILTERS, FLEET_FILTERS
from publish.dashboards.words import ENGINES
from publish.metabase.api import Json
from publish.metabase.cards import filter_type

# The column of INSTANCE_LIST that has each filter's values.
_LISTED = {
    name: "instance_name" if name == "instance" else name for name in FLEET_FILTERS if name != "engine"
}
_VALUES = ", ".join(f"{FLEET_FILTERS[name]} as {column}" for name, column in _LISTED.items())
INSTANCE_LIST = Card(
    key="instances",
    title="Instances",
    about="The names and labels that the filters offer.",
    display=Display.TABLE,
    sql=f"select distinct {_VALUES} from dim_instance where instance_id = latest_instance_id order by all",
    columns=tuple(Column(column, FILTERS[name], Kind.TEXT, Stroke.LINE) for name, column in _LISTED.items()),
    empty="",
)
# The first release's filters have their names as ids. Since then, a user may have taken any other name.
_FIRST_FILTERS = ("instance", "engine", "query", "from", "to")


def filter_id(name: str) -> str:
    return name if name in _FIRST_FILTERS else f"lakehouse_{name}"


def parameters(
    names: Sequence[str], scope: Scope, instance_list: int, current: Json, their_dashcards: Sequence[Json]
) -> list[Json]:
    """A filter that we no longer need stays while a card of the user's is wired to it."""
    wired = {
        each["parameter_id"] for card in their_dashcards for each in card.get("parameter_mappings") or []
    }
    replaced = {filter_id(name) for name in FILTERS if name in names or filter_id(name) not in wired}
    theirs = [each for each in current.get("parameters") or [] if each["id"] not in replaced]
    # The address holds the filters' values by slug, so no two may share one.
    taken = {each.get("slug") for each in theirs}
    ours = [
        _parameter(name, scope, instance_list) | {"slug": f"lakehouse_{name}" if name in taken else name}
        for name in names
    ]
    return [*ours, *theirs]


def _parameter(name: str, scope: Scope, instance_list: int) -> Json:
    kind = filter_type(name)
    parameter = {
        "id": filter_id(name),
        "name": FILTERS[name],
        "type": kind,
        "sectionId": kind.split("/")[0],
        # A filter on a SQL variable would otherwise take one value only.
        "isMultiSelect": scope is Scope.FLEET and name in (*FLEET_FILTERS, "query"),
    }
    if name in _LISTED:
        field = ["field", _LISTED[name], {"base-type": "type/Text"}]
        return parameter | _offering("card", {"card_id": instance_list, "value_field": field})
    if words := {"engine": ENGINES, "kind": _finding_kinds()}.get(name):
        return parameter | _offering("static-list", {"values": [list(pair) for pair in words.items()]})
    return parameter


def _offering(source: str, config: Json) -> Json:
    return {"values_query_type": "list", "values_source_type": source, "values_source_config": config}


def _finding_kinds() -> dict[str, str]:
    kinds = {kind for board in load_dashboards() for card in board.cards for kind in card.evidence_for}
    return {kind: kind.replace("_", " ").capitalize() for kind in sorted(kinds)}
