"""A comparison's sections as tables of text, for the terminal and the HTML page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from lakehouse.answers.compare.reading import Comparison, Row
from lakehouse.config.times import show_time
from publish.compare.sections import load_sections
from publish.dashboards.model import Card, Column, Kind
from publish.report.units import in_words, several

UNKNOWN = "n/a"
_SIGNED = ("change_", "calls_ms", "latency_ms", "part_ms")
_WORDS = (Kind.TEXT, Kind.LABEL, Kind.INSTANCE, Kind.STATUS, Kind.TIME)
# A sampled wait has none of these.
_TIMES = (Kind.DURATION, Kind.LATENCY)
# These are long, and go on lines of their own under the row.
_DETAILS = (Kind.CODE, Kind.QUERY_ID, Kind.NOTE)


@dataclass(frozen=True)
class Table:
    section: Card
    header: Sequence[str]
    is_number: Sequence[bool]
    # Each row's cells, and the lines under it.
    rows: Sequence[tuple[Sequence[str], Sequence[str]]]
    # What the rows that were cut off amount to.
    rest: str
    # What it means that there are no rows.
    empty: str


def tables(comparison: Comparison, top: int) -> Iterator[Table]:
    for section in load_sections():
        every = comparison.rows[section.key]
        shown = every[:top]
        columns = [
            column
            for column in section.columns
            if column.kind not in _DETAILS
            and (column.kind is not Kind.INSTANCE or len(comparison.instances) > 1)
            and not (column.kind in _TIMES and all(row.get("is_gauge") for row in shown))
        ]
        groups = _grouped(columns)
        yield Table(
            section,
            [group[0].label.removesuffix(" before") for group in groups],
            [group[0].kind not in _WORDS for group in groups],
            [
                (
                    [" → ".join(_cell(row, each, comparison.zone) for each in group) for group in groups],
                    _details(row, section),
                )
                for row in shown
            ],
            _rest(every[top:]),
            _empty(comparison, section),
        )


def amount(value: Any, kind: Kind, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    # What is left of a subtraction of equal floats.
    if kind is Kind.DURATION and abs(value) < 1e-3:
        return "0"
    return "+" * (signed and value > 0) + in_words(value, kind)


def observed(row: Row) -> str:
    """As in "2 hours, 50% observed"."""
    hours = row["hours"]
    length = several(hours / 24, "day") if hours % 24 == 0 else several(hours, "hour")
    words = f"{length}, {in_words(row['observed_pct'], Kind.PERCENT)} observed"
    if abs(row["waits_observed_pct"] - row["observed_pct"]) > 10:
        words += f" (waits {in_words(row['waits_observed_pct'], Kind.PERCENT)})"
    return (
        words
        if row["uptime_pct"] in (None, 100)
        else f"{words}, up {in_words(row['uptime_pct'], Kind.UPTIME)}"
    )


def _grouped(columns: Sequence[Column]) -> list[list[Column]]:
    """An `after_` column shares a cell with the `before_` one that it follows."""
    groups: list[list[Column]] = []
    for column in columns:
        if column.name.startswith("after_"):
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _cell(row: Row, column: Column, zone: tzinfo) -> str:
    if column.kind is Kind.TIME:
        return show_time(row[column.name], zone)
    return amount(row[column.name], column.kind, column.name.startswith(_SIGNED))


def _details(row: Row, section: Card) -> list[str]:
    names = {column.name for column in section.columns}
    lines = [f"{row['title']} (id {row['query_id']})"] if "query_id" in names else []
    return lines + [row[column.name] for column in section.columns if column.kind is Kind.NOTE]


def _empty(comparison: Comparison, section: Card) -> str:
    """Where nothing was observed, an empty section is no all-clear."""
    blind = [row["side"] for _, row in comparison.sides if section.title.lower() in row["not_observed"]]
    if len(blind) == 2:
        return "Not observed."
    return f"Not observed {blind[0]}. Otherwise {section.empty.lower()}" if blind else section.empty


def _rest(rows: Sequence[Row]) -> str:
    changes = [row["change_ms_per_hour"] for row in rows if row.get("change_ms_per_hour") is not None]
    together = f", together {amount(sum(changes), Kind.DURATION, signed=True)} per hour" if changes else ""
    return f"{len(rows):,} more{together}. Raise --top to list them." if rows else ""
