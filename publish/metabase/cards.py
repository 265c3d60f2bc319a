"""Our cards as Metabase's native questions."""

import json
import uuid
from dataclasses import dataclass, replace
from itertools import cycle

from elt.sql import identifier, literal
from publish.dashboards.model import Card, Column, Display, Kind, Stroke
from publish.dashboards.sql import DATE_FILTERS, FILTERS, card_sql, filters_in, why_empty
from publish.dashboards.words import ENGINES, STATUSES, Tone
from publish.metabase.api import Json

# Metabase drops the rows after these. Of a chart in time order, it would drop the newest.
_MAX_ROWS = 2000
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
    Kind.CODE: {"view_as": None, "text_wrapping": True},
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
_WORDS = {Kind.STATUS: {code: words for code, (words, _) in STATUSES.items()}, Kind.ENGINE: ENGINES}


@dataclass(frozen=True)
class Question:
    key: str
    card: Card
    sql: str

    @property
    def filters(self) -> list[str]:
        return filters_in(self.sql)


def questions(card: Card) -> list[Question]:
    """A card's questions. A chart of one subject gets a caption that names it, or says why there is none."""
    if not card.is_chart:
        return [Question(card.key, card, card_sql(card, _table_sql(card, card.sql)))]
    names = ", ".join(identifier(column.name) for column in card.columns)
    newest = f"select {names} from (\n{card.sql}) order by 1 desc limit {_MAX_ROWS}"
    chart = Question(card.key, card, card_sql(card, f"from ({newest}) order by 1"))
    if card.subjects is None:
        return [chart]
    columns = (Column("subject", "Charted below", Kind.CODE, Stroke.LINE),)
    about = "The most urgent one that the filters leave. A click in a table sets the filters."
    caption = replace(card, title=f"{card.title}: which", about=about, display=Display.TABLE, columns=columns)
    caption = replace(caption, rows=1)
    return [
        Question(f"{card.key}_subject", caption, card_sql(card, _table_sql(caption, card.captions))),
        chart,
    ]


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
        "name": card.title,
        # An empty chart cannot show why it is empty, so its description says so.
        "description": f"{card.about} If it is empty: {card.empty}" if card.is_chart else card.about,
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


def _table_sql(card: Card, sql: str) -> str:
    """Metabase's own "No results" gives no reason, so an empty table gets one row that does."""
    shown = ", ".join(_in_words(column) for column in card.columns)
    texts = [
        column.name
        for column in card.columns
        if column.kind in (Kind.NOTE, Kind.CODE, Kind.TEXT, Kind.ENGINE)
    ]
    if not texts:
        return f"select {shown} from (\n{sql})"
    return (
        f"with shown as (select {shown}, row_number() over () as line from (\n{sql}))\n"
        f"select * exclude (line) from (from shown union all by name\n"
        f"select {why_empty(card)} as {identifier(texts[0])} where not exists (from shown))\norder by line"
    )


def _in_words(column: Column) -> str:
    name = identifier(column.name)
    if column.kind not in _WORDS:
        return name
    # A join would lose the order, and a CASE of forty branches is slow to plan.
    codes, words = (literal("|".join(part)) for part in zip(*_WORDS[column.kind].items(), strict=True))
    return f"coalesce(split({words}, '|')[list_position(split({codes}, '|'), {name})], {name}) as {name}"


def _column_settings(card: Card) -> Json:
    return {
        column_key(column.name): {"column_title": column.label} | _SETTINGS.get(column.kind, {})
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
        "table.column_formatting": colours,
        "column_settings": _column_settings(card),
    }


def _chart_settings(card: Card) -> Json:
    axis, *series = card.columns
    return {
        "graph.dimensions": [axis.name],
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
        },
        "column_settings": _column_settings(card),
    }
