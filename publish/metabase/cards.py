"""Our cards as Metabase's native questions."""

import json
import uuid
from dataclasses import dataclass, replace
from itertools import cycle

from publish.dashboards.model import Card, Column, Display, Kind, Scope, Stroke, When
from publish.dashboards.observed import default_days
from publish.dashboards.sql import DATE_FILTERS, FILTERS, filters_in
from publish.dashboards.words import EVENTS, STATUSES, Tone
from publish.metabase.api import Json
from publish.metabase.statements import EVENT_NOTES, chart_sql, link_columns, table_sql

_GIB = {"scale": 2**-30, "decimals": 2}
_SETTINGS: dict[Kind, Json] = {
    Kind.BYTES: _GIB | {"suffix": " GiB"},
    Kind.BYTES_A_DAY: _GIB | {"suffix": " GiB a day", "decimals": 3},
    Kind.LATENCY: {"suffix": " ms", "decimals": 2},
    Kind.DURATION: {"scale": 1 / 60_000, "suffix": " min", "decimals": 1},
    Kind.PERCENT: {"suffix": "%", "decimals": 1},
    Kind.UPTIME: {"suffix": "%", "decimals": 3},
    Kind.CHANGE: {"suffix": "%", "decimals": 0},
    Kind.DAYS: {"suffix": " days", "decimals": 0},
    Kind.HOURS: {"suffix": " h", "decimals": 1},
    Kind.MINUTES: {"suffix": " min", "decimals": 0},
    # Metabase would otherwise make a link or a picture of a text that looks like an address.
    Kind.TEXT: {"view_as": None},
    Kind.NOTE: {"view_as": None, "text_wrapping": True},
    Kind.FLEET_NOTE: {"view_as": None, "text_wrapping": True},
    Kind.CODE: {"view_as": None, "text_wrapping": True},
    Kind.QUERY: {"view_as": None, "text_wrapping": True},
}
_STROKES: dict[Stroke, Json] = {
    Stroke.LINE: {"line.missing": "none"},
    Stroke.FORECAST: {"line.style": "dashed", "line.marker_enabled": False, "color": "#509EE3"},
    Stroke.EDGE: {
        "line.style": "dotted",
        "line.size": "S",
        "line.marker_enabled": False,
        "color": Tone.PLAIN,
    },
    Stroke.LIMIT: {"line.marker_enabled": False, "color": Tone.BAD},
    Stroke.MARK: {"line.missing": "none", "line.marker_enabled": True},
}
_COLOURS = ("#509EE3", "#ED6E6E", "#A989C5", "#F2A86F", "#88BF4D")
_EVENT_COLOURS = dict(zip(EVENTS, ("#7172AD", "#F2A86F", "#ED6E6E", "#4C5773", "#F9D45C"), strict=True))


@dataclass(frozen=True)
class Question:
    key: str
    card: Card
    sql: str

    @property
    def filters(self) -> list[str]:
        return filters_in(self.sql)


def questions(card: Card) -> list[Question]:
    """A card's questions. A chart with `subjects` gets a caption that names the one that it shows."""
    if not card.is_chart:
        return [Question(card.key, card, table_sql(card))]
    chart = Question(card.key, card, chart_sql(card))
    if card.subjects is None:
        return [chart]
    caption = replace(
        card,
        title=f"{card.title}: which",
        about="The most urgent one that the filters leave.",
        display=Display.TABLE,
        sql=card.captions,
        columns=(Column("subject", "Charted below", Kind.CODE, Stroke.LINE),),
        rows=1,
    )
    return [Question(f"{card.key}_subject", caption, table_sql(caption)), chart]


def card_fields(question: Question, database: int) -> Json:
    card = question.card
    tags = {
        name: {
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{question.key}.{name}")),
            "name": name,
            "display-name": FILTERS[name],
            "type": "date" if name in DATE_FILTERS else "text",
        }
        for name in question.filters
    }
    return {
        # Names are all that tells cards apart in a collection.
        "name": card.title if card.scope is Scope.FLEET else f"{card.scope.title()}: {card.title}",
        "description": _description(card),
        "display": card.display.value if card.is_chart else "table",
        "dataset_query": {
            "type": "native",
            "database": database,
            "native": {"query": question.sql, "template-tags": tags},
        },
        "parameters": [
            {
                "id": tag["id"],
                "name": tag["display-name"],
                "slug": name,
                "type": filter_type(name),
                "target": target(name),
            }
            for name, tag in tags.items()
        ],
        "visualization_settings": _chart_settings(card) if card.is_chart else _table_settings(card),
    }


def filter_type(name: str) -> str:
    return "date/single" if name in DATE_FILTERS else "string/="


def target(name: str) -> list[object]:
    return ["variable", ["template-tag", name]]


def column_key(name: str) -> str:
    """The key of a column's settings. Metabase compares it as text, so it must have no spaces."""
    return json.dumps(["name", name], separators=(",", ":"))


def _description(card: Card) -> str:
    days = default_days(card)
    sentences = [
        card.about,
        days and f"The newest {days} days, unless dates are set.",
        card.when is When.NOW and "As of the newest published day.",
        # An empty chart cannot show why it is empty.
        card.is_chart and "If it is empty, there was nothing to draw or nothing was observed.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def _column_settings(card: Card) -> Json:
    return {
        column_key(column.name): {
            "column_title": f"{column.label} (UTC)" if column.kind is Kind.TIME else column.label
        }
        | _SETTINGS.get(column.kind, {})
        for column in card.columns
    }


def _table_settings(card: Card) -> Json:
    statuses = [column.name for column in card.columns if column.kind is Kind.STATUS]
    colours = [
        {
            "columns": statuses,
            "type": "single",
            "operator": "=",
            "value": words,
            "color": tone,
            "highlight_row": False,
        }
        for words, tone in dict.fromkeys(STATUSES.values())
        if statuses and tone is not Tone.PLAIN
    ]
    return {
        "table.pivot": False,
        "table.columns": [
            *({"name": column.name, "enabled": True} for column in card.columns),
            *({"name": name, "enabled": False} for name in link_columns(card)),
        ],
        "table.column_formatting": colours,
        "column_settings": _column_settings(card),
    }


def _chart_settings(card: Card) -> Json:
    axis, *series = (column for column in card.columns if column.name != card.by)
    settings: Json = {
        "graph.dimensions": [axis.name, *([card.by] if card.by else [])],
        "graph.metrics": [column.name for column in series],
        "graph.x_axis.scale": "timeseries",
        "graph.x_axis.labels_enabled": False,
        "graph.y_axis.labels_enabled": False,
        # On a second y-axis, the limit's line would cross the size's line at the wrong date.
        "graph.y_axis.auto_split": False,
        "graph.y_axis.scale": "log" if card.log_scale else "linear",
        "graph.y_axis.unpin_from_zero": series[0].kind is Kind.UPTIME,
        "stackable.stack_type": "stacked" if card.display is Display.BAR else None,
        "series_settings": {
            column.name: {"title": column.label, "color": colour} | _STROKES[column.stroke]
            for column, colour in zip(series, cycle(_COLOURS))
            if not card.by
        },
        "column_settings": _column_settings(card),
    }
    if card.scope is not Scope.FLEET:
        _mark_events(card, settings)
    return settings


def _mark_events(card: Card, settings: Json) -> None:
    """A series of lone points for each kind of event. With `by`, a series' key is that column's value."""
    for event, label in EVENTS.items():
        look = {"title": label, "display": "line", "color": _EVENT_COLOURS[event]} | _STROKES[Stroke.MARK]
        settings["series_settings"][label if card.by else event] = look
        if not card.by:
            settings["graph.metrics"].append(event)
            settings["column_settings"][column_key(event)] = dict(_SETTINGS.get(card.columns[1].kind, {}))
    settings["graph.tooltip_columns"] = [column_key(EVENT_NOTES)]
    settings["column_settings"][column_key(EVENT_NOTES)] = {"column_title": "What happened"}
