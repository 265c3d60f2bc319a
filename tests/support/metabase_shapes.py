"""The requests that the stand-in takes, as JSON Schema.

They follow the endpoint definitions in metabase/metabase, from which its docs/api.json is generated:
setup_rest, warehouses_rest, collections_rest, queries_rest and dashboards_rest, with parameters/schema and
lib/schema/template_tag. Every map is closed here, as most are there, and only has the fields that tests use.
"""

TEXT = {"type": "string", "pattern": r"\S"}
ID = {"type": "integer", "minimum": 1}
PLACE = {"type": "integer", "minimum": 0}
FLAG = {"type": "boolean"}
MAP = {"type": "object"}


def closed(required: dict, optional: dict | None = None) -> dict:
    properties = required | (optional or {})
    return MAP | {"properties": properties, "required": list(required), "additionalProperties": False}


def maybe(shape: dict) -> dict:
    return {"anyOf": [shape, {"type": "null"}]}


def many(shape: dict) -> dict:
    return {"type": "array", "items": shape}


def row(*shapes: dict) -> dict:
    return {"type": "array", "prefixItems": list(shapes), "items": False, "minItems": len(shapes)}


TARGET = row({"const": "variable"}, row({"const": "template-tag"}, TEXT))
PARAMETER_TYPE = {"enum": ["string/=", "number/=", "date/single", "category"]}
VALUES = closed(
    {}, {"values": {"type": "array"}, "card_id": ID, "value_field": row({"const": "field"}, TEXT, MAP)}
)
PARAMETER = closed(
    {"id": TEXT, "type": PARAMETER_TYPE},
    {
        "name": TEXT,
        "slug": TEXT,
        "sectionId": TEXT,
        "target": TARGET,
        "values_query_type": {"enum": ["none", "list", "search"]},
        "values_source_type": {"enum": ["static-list", "card"]},
        "values_source_config": VALUES,
    },
)
TAG = closed({"id": TEXT, "name": TEXT, "display-name": TEXT, "type": {"enum": ["text", "number", "date"]}})
NATIVE = closed({"query": TEXT, "template-tags": MAP | {"additionalProperties": TAG}})
CARD = {
    "name": TEXT,
    "display": {"enum": ["table", "line", "bar"]},
    "dataset_query": closed({"type": {"const": "native"}, "database": ID, "native": NATIVE}),
    "visualization_settings": MAP,
}
FILED = {"description": maybe(TEXT), "collection_id": maybe(ID), "collection_position": maybe(ID)}
FILED |= {"parameters": many(PARAMETER)}
DASHCARD = closed(
    {"id": {"type": "integer"}, "size_x": ID, "size_y": ID, "row": PLACE, "col": PLACE},
    {
        "card_id": maybe(ID),
        "action_id": maybe(ID),
        "dashboard_tab_id": maybe({"type": "integer"}),
        "parameter_mappings": many(closed({"parameter_id": TEXT, "target": TARGET}, {"card_id": ID})),
        "visualization_settings": maybe(MAP),
        "inline_parameters": maybe(many(TEXT)),
        "series": many(closed({"id": ID})),
    },
)
GRID = {"width": {"enum": ["fixed", "full"]}, "dashcards": many(DASHCARD)}
GRID |= {"tabs": many(closed({"id": {"type": "integer"}, "name": TEXT}))}
COLLECTION = {"description": maybe(TEXT), "parent_id": maybe(ID)}
DETAILS = closed(
    {"database_file": TEXT},
    {"read_only": FLAG, "old_implicit_casting": FLAG, "memory_limit": TEXT}
    | {"init_sql": TEXT, "additional-options": TEXT},
)
# Metabase's default rule: six characters, one of them a digit.
USER = closed({"email": TEXT | {"pattern": "@"}, "password": TEXT | {"minLength": 6, "pattern": "[0-9]"}})
VALUE = closed({"type": PARAMETER_TYPE, "target": TARGET, "value": {}}, {"id": TEXT})

SHAPES = {
    **{f"GET {path}": closed({}) for path in ("health", "session/properties", "dashboard/:id")},
    **{f"GET {model}": closed({}) for model in ("database", "collection", "card", "dashboard")},
    "POST setup": closed({"token": TEXT, "user": USER, "prefs": closed({"site_name": TEXT})}),
    "POST session": closed({"username": TEXT, "password": TEXT}),
    "DELETE session": closed({}),
    "POST database": closed(
        {"name": TEXT, "engine": {"const": "duckdb"}, "details": DETAILS}, {"is_full_sync": FLAG}
    ),
    "PUT database/:id": closed({}, {"name": TEXT, "details": DETAILS}),
    "POST database/:id/sync_schema": closed({}),
    "POST collection": closed({"name": TEXT}, COLLECTION),
    "PUT collection/:id": closed({}, COLLECTION | {"name": TEXT, "archived": FLAG}),
    "POST card": closed(CARD, FILED),
    "PUT card/:id": closed({}, CARD | FILED | {"archived": FLAG}),
    "POST card/:id/query": closed({}, {"ignore_cache": FLAG, "parameters": many(VALUE)}),
    "POST dashboard": closed({"name": TEXT}, FILED),
    "PUT dashboard/:id": closed({}, FILED | GRID | {"name": TEXT, "archived": FLAG}),
}
