"""The requests that the stand-in takes, as JSON Schema.

They follow the endpoint definitions in metabase/metabase, from which its docs/api.json is generated:
setup_rest, warehouses_rest, collections_rest, queries_rest, dashboards_rest and permissions_rest, with
parameters/schema and lib/schema/template_tag. Every map is closed here, as most are there, and only has the
fields that tests use.

The server stores any `visualization_settings`, and the browser ignores what it does not know. So those
follow the browser's types, in frontend/src/metabase-types/api, and a misspelt setting is refused here.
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


def keyed(pattern: str, shape: dict) -> dict:
    return MAP | {"propertyNames": {"pattern": pattern}, "additionalProperties": shape}


def one_of(*values: object) -> dict:
    return {"enum": list(values)}


STRING = {"type": "string"}
COLOUR = STRING | {"pattern": "^#[0-9A-Fa-f]{6}$"}
CLICK_MAPPING = closed(
    {
        "id": TEXT,
        "source": closed({"type": one_of("column", "parameter"), "id": TEXT, "name": TEXT}),
        "target": closed({"type": one_of("parameter"), "id": TEXT}),
    }
)
CROSSFILTER = closed({"type": one_of("crossfilter"), "parameterMapping": keyed(r"\S", CLICK_MAPPING)})
LINK = closed(
    {"type": one_of("link"), "linkType": one_of("dashboard"), "targetId": ID},
    {"parameterMapping": keyed(r"\S", CLICK_MAPPING)},
)
# The text that JSON.stringify makes, with no spaces.
COLUMN_KEY = r'^\["name","[^"]+"\]$'
COLUMN_SETTINGS = closed(
    {},
    {
        **dict.fromkeys(("column_title", "prefix", "suffix", "date_style", "number_separators"), STRING),
        "text_wrapping": FLAG,
        "view_as": one_of(None, "auto", "link", "email_link", "image"),
        "decimals": PLACE,
        "scale": {"type": "number"},
        "click_behavior": {"anyOf": [CROSSFILTER, LINK]},
    },
)
SERIES_SETTINGS = closed(
    {},
    {
        "title": STRING,
        "color": COLOUR,
        "display": one_of("line", "area", "bar"),
        "line.size": one_of("S", "M", "L"),
        "line.style": one_of("solid", "dashed", "dotted"),
        "line.marker_enabled": FLAG,
        "line.missing": one_of("zero", "none", "interpolate"),
    },
)
CELL_COLOUR = closed(
    {
        "columns": many(TEXT) | {"minItems": 1},
        "type": one_of("single"),
        "operator": one_of("=", "!=", "<", ">", "<=", ">=", "contains", "starts-with", "ends-with"),
        "value": {"type": ["string", "number"]},
        "color": COLOUR,
        "highlight_row": FLAG,
    }
)
VISUALIZATION = closed(
    {},
    {
        "text": STRING,
        "card.title": STRING,
        "card.hide_empty": FLAG,
        "column_settings": keyed(COLUMN_KEY, COLUMN_SETTINGS),
        "series_settings": keyed(r"\S", SERIES_SETTINGS),
        "table.pivot": FLAG,
        "table.columns": many(closed({"name": TEXT, "enabled": FLAG})),
        "graph.tooltip_columns": many(STRING | {"pattern": COLUMN_KEY}),
        "table.column_formatting": many(CELL_COLOUR),
        "graph.dimensions": many(TEXT) | {"minItems": 1, "maxItems": 2},
        "graph.metrics": many(TEXT) | {"minItems": 1},
        "graph.x_axis.scale": one_of("ordinal", "histogram", "timeseries", "linear", "pow", "log"),
        "graph.x_axis.labels_enabled": FLAG,
        "graph.y_axis.scale": one_of("linear", "pow", "log"),
        "graph.y_axis.labels_enabled": FLAG,
        "graph.y_axis.auto_split": FLAG,
        "graph.y_axis.unpin_from_zero": FLAG,
        "stackable.stack_type": one_of(None, "stacked", "normalized"),
    },
)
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
        "isMultiSelect": FLAG,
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
    "visualization_settings": VISUALIZATION,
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
        "visualization_settings": maybe(VISUALIZATION),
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
DATA_PERMISSIONS = closed(
    {},
    {
        "view-data": one_of("unrestricted", "blocked"),
        "create-queries": one_of("query-builder-and-native", "query-builder", "no"),
    },
)

SHAPES = {
    **{f"GET {path}": closed({}) for path in ("health", "session/properties", "dashboard/:id")},
    **{f"GET {model}": closed({}) for model in ("database", "collection", "card", "dashboard")},
    "POST setup": closed({"token": TEXT, "user": USER, "prefs": closed({"site_name": TEXT})}),
    "POST session": closed({"username": TEXT, "password": TEXT}),
    "DELETE session": closed({}),
    "POST database": closed(
        {"name": TEXT, "engine": {"const": "duckdb"}, "details": DETAILS}, {"is_full_sync": FLAG}
    ),
    "PUT database/:id": closed({}, {"name": TEXT, "details": DETAILS, "description": STRING}),
    "POST database/:id/sync_schema": closed({}),
    "GET permissions/group": closed({}),
    "GET permissions/graph/db/:id": closed({}),
    "PUT permissions/graph": closed(
        {"revision": PLACE, "groups": keyed("^[0-9]+$", keyed("^[0-9]+$", DATA_PERMISSIONS))}
    ),
    "POST collection": closed({"name": TEXT}, COLLECTION),
    "PUT collection/:id": closed({}, COLLECTION | {"name": TEXT, "archived": FLAG}),
    "POST card": closed(CARD, FILED),
    "PUT card/:id": closed({}, CARD | FILED | {"archived": FLAG}),
    "GET card/:id/dashboards": closed({}),
    "POST card/:id/query": closed({}, {"ignore_cache": FLAG, "parameters": many(VALUE)}),
    "POST dashboard": closed({"name": TEXT}, FILED),
    "PUT dashboard/:id": closed({}, FILED | GRID | {"name": TEXT, "archived": FLAG}),
}
