"""A table's rows as the browser reads them: in words, with whose they are and when."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from typing import Any

from publish.dashboards.model import Card, Display, Kind
from publish.report import units
from publish.report.blocks import Dataset
from publish.report.queries import Query, QueryKey
from publish.report.reader import Row, day_number

# What the browser reads by name, whether or not the card shows it as a column.
_BY_NAME = {
    Display.EVENTS: {"at": Kind.TIME, "event": Kind.STATUS, "what": Kind.TEXT},
    Display.PLANS: {
        "flipped_at": Kind.TIME,
        "verdict": Kind.STATUS,
        "before_avg_ms": Kind.LATENCY,
        "after_avg_ms": Kind.LATENCY,
        "reason": Kind.NOTE,
        **{f"{side}_plan_{part}": Kind.CODE for side in ("prev", "new") for part in ("hash", "shape")},
    },
}


def query_key(row: Row) -> QueryKey | None:
    known = row.get("instance_id") is not None and row.get("query_id") is not None
    return (row["instance_id"], row["query_id"]) if known else None


def for_browser(card: Card, row: Row, queries: Mapping[QueryKey, Query], zone: tzinfo) -> Row:
    """`text` has each known cell in words, and `value` what it is sorted and coloured by."""
    kinds = _BY_NAME.get(card.display, {}) | {column.name: column.kind for column in card.columns}
    cells = {
        name: (row[name], kind)
        for name, kind in kinds.items()
        # The browser looks these up, by the row's instance and query.
        if row.get(name) is not None and kind not in (Kind.INSTANCE, Kind.QUERY)
    }
    made: Row = {
        "text": {name: words for name, cell in cells.items() if (words := units.in_words(*cell, zone))},
        "value": {name: value for name, cell in cells.items() if (value := _sortable(*cell)) is not None},
        **owner(row),
    }
    if key := query_key(row):
        made["title"] = queries[key].title
    if "finding_id" in row:
        made["kind"] = row.get("kind")
    if card.dates:
        made["days"] = [_day(row[card.dates[0]]), _day(row[card.dates[-1]])]
    return made


def marks(datasets: Iterable[Dataset]) -> list[Row]:
    """For the fleet's charts: each mark once, with the instances that it applies to."""
    found: dict[tuple[str, str], Row] = {}
    for dataset in datasets:
        for row in dataset.items if dataset.card.display is Display.EVENTS else ():
            if row["value"].get("event") == "mark":
                first = {"text": row["text"], "value": row["value"], "days": row["days"], "instances": []}
                found.setdefault((row["text"]["at"], row["text"]["what"]), first)["instances"].append(
                    row["instance"]
                )
    return list(found.values())


def owner(row: Row) -> Row:
    """A row is of an instance, and perhaps of a query. Failing that, it may be of an engine or of a team."""
    if row.get("instance_id") is not None:
        query = {} if row.get("query_id") is None else {"query": row["query_id"]}
        return {"instance": row["instance_id"], **query}
    if row.get("engine"):
        return {"engine": row["engine"].lower()}
    return {"team": units.text(row["team_label"] or "")} if "team_label" in row else {}


def is_by_team(card: Card) -> bool:
    return card.columns[0].name == "team"


def _day(value: date | None) -> int | None:
    return None if value is None else day_number(value)


def _sortable(value: Any, kind: Kind) -> float | str | None:
    if kind is Kind.STATUS:
        return str(value)
    if isinstance(value, datetime):
        return int(value.replace(tzinfo=UTC).timestamp())
    if isinstance(value, date):
        return day_number(value)
    if isinstance(value, int | float | Decimal) and math.isfinite(value):
        return float(f"{value:.6g}")
    return None
