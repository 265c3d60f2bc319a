"""Where a click on a table's cell leads: to the instance, to the query, or to a finding's evidence."""

from collections.abc import Collection, Mapping

from publish.dashboards.model import Card, Column, Kind, Scope
from publish.dashboards.sql import DATE_FILTERS
from publish.metabase.api import Json
from publish.metabase.cards import column_key
from publish.metabase.filters import filter_id
from publish.metabase.statements import LINKS


def click_behaviours(card: Card, filters: Collection[str], pages: Mapping[Scope, int]) -> Json:
    """A dashcard's column settings. The dates, which are among the dashboard's `filters`, go along."""
    named = (column.name for column in card.columns if column.kind is Kind.INSTANCE)
    instance = next(named, None if card.scope is Scope.FLEET else LINKS["instance"])
    if card.is_chart or instance is None:
        return {}
    settings = {}
    for column in card.columns:
        page, values = _destination(column)
        if page not in pages:
            continue
        sources = {name: ("column", value) for name, value in ({"instance": instance} | values).items()}
        sources |= {name: ("parameter", filter_id(name)) for name in DATE_FILTERS if name in filters}
        settings[column_key(column.name)] = {"click_behavior": _link(pages[page], sources)}
    return settings


def _destination(column: Column) -> tuple[Scope, dict[str, str]]:
    """The dashboard, and the column that sets each of its filters besides the instance. FLEET is nowhere."""
    return {
        Kind.INSTANCE: (Scope.INSTANCE, {}),
        Kind.FINDING: (Scope.INSTANCE, {"kind": LINKS["kind"]}),
        Kind.QUERY: (Scope.QUERY, {"query": LINKS["query"]}),
        Kind.QUERY_ID: (Scope.QUERY, {"query": column.name}),
    }.get(column.kind, (Scope.FLEET, {}))


def _link(dashboard: int, sources: Mapping[str, tuple[str, str]]) -> Json:
    mapping = {
        filter_id(name): {
            "id": filter_id(name),
            "source": {"type": kind, "id": source, "name": source},
            "target": {"type": "parameter", "id": filter_id(name)},
        }
        for name, (kind, source) in sources.items()
    }
    return {"type": "link", "linkType": "dashboard", "targetId": dashboard, "parameterMapping": mapping}
