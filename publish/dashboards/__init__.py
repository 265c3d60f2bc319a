"""The dashboards, as data: one YAML file each. Metabase and the HTML report both render from them.

A card has the fields of `model.Card`. With `like: KEY` it starts from those of an earlier card.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from publish.dashboards.model import Card, Column, Dashboard, Display, Kind, Scope, Stroke, When

_ORDER = (
    "findings",
    "queries",
    "capacity",
    "reliability",
    "changes",
    "teams",
    "pipeline",
    "instance",
    "query",
)
# A page does not repeat in each row what it is about.
_IMPLIED = {Scope.FLEET: (), Scope.INSTANCE: (Kind.INSTANCE,), Scope.QUERY: (Kind.INSTANCE, Kind.QUERY)}

Fields = dict[str, Any]


@cache
def load_dashboards() -> tuple[Dashboard, ...]:
    earlier: dict[str, Fields] = {}
    return tuple(_dashboard(key, earlier) for key in _ORDER)


def _dashboard(key: str, earlier: dict[str, Fields]) -> Dashboard:
    given = yaml.safe_load((files(__name__) / f"{key}.yml").read_text("utf-8"))
    scope, cards = Scope(given.pop("scope", "fleet")), []
    for name, fields in given.pop("cards").items():
        model = earlier[fields.pop("like")] | {"opens": None} if "like" in fields else {}
        earlier[name] = model | fields
        cards.append(_card(name, scope, earlier[name]))
    return Dashboard(key=key, cards=tuple(cards), scope=scope, **given)


def _card(key: str, scope: Scope, given: Fields) -> Card:
    columns = [_column(name, *rest) for name, rest in given["columns"].items()]
    typed: Fields = {
        "columns": tuple(column for column in columns if column.kind not in _IMPLIED[scope]),
        "display": Display(given.get("display", "table")),
        "when": When(given.get("when", "always" if "dates" in given else "now")),
        **{name: tuple(given.get(name, ())) for name in ("rests_on", "dates", "evidence_for")},
    }
    return Card(key=key, scope=scope, **given | typed)


def _column(name: str, label: str, kind: str = "text", stroke: str = "line") -> Column:
    return Column(name, label, Kind(kind), Stroke(stroke))
