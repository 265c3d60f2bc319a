"""A table card's rows in words, for a reader without scripts."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from publish.dashboards.model import Card, Column, Kind
from publish.dashboards.words import STATUSES, Tone
from publish.report.charts import subject_key
from publish.report.units import in_words

# The first rows of the fleet, and the first of each instance, so that no filter comes up empty-handed.
FIRST_OF_FLEET, FIRST_OF_INSTANCE = 200, 3
_NOTES = (Kind.NOTE, Kind.FLEET_NOTE)
_WORDS = (
    *_NOTES,
    Kind.TEXT,
    Kind.CODE,
    Kind.INSTANCE,
    Kind.ENGINE,
    Kind.STATUS,
    Kind.QUERY_ID,
    Kind.QUERY,
    Kind.FINDING,
)


@dataclass(frozen=True)
class Cell:
    column: Column
    text: str
    tone: str = ""


@dataclass(frozen=True)
class Record:
    instance: str
    engine: str
    query_id: str
    cells: list[Cell]
    notes: list[Cell]
    # The subject to chart when it is clicked, if the chart has it.
    opens: str | None


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    records: list[Record]
    # Of all rows, those left out too: how many by instance and status, and the statuses with their totals.
    counts: list[tuple[str, str, int]]
    tally: list[tuple[Cell, int]]
    total: int

    @staticmethod
    def is_figure(column: Column) -> bool:
        return column.kind not in _WORDS


def table(
    card: Card,
    rows: Sequence[Mapping[str, Any]],
    subjects: Set[str],
    titles: Mapping[tuple[int, str], str] | None = None,
    zone: tzinfo | None = None,
) -> Table:
    """`titles` are the queries', by instance and query id."""
    # A query's id goes under its text, and a sentence under its row.
    columns = [column for column in card.columns if column.kind not in (*_NOTES, Kind.QUERY_ID)]
    notes = [column for column in card.columns if column.kind in _NOTES]
    seen: Counter[str] = Counter()
    statuses: Counter[tuple[str, Cell | None]] = Counter()
    records = []
    for number, row in enumerate(rows):
        instance = row.get("instance_name") or ""
        seen[instance] += 1
        statuses[instance, _cell(columns[0], row) if columns[0].kind is Kind.STATUS else None] += 1
        if card.complete or number < FIRST_OF_FLEET or seen[instance] <= FIRST_OF_INSTANCE:
            title = (titles or {}).get((row.get("instance_id", 0), row.get("query_id", "")))
            shown = {**row, **{column.name: title for column in columns if column.kind is Kind.QUERY}}
            record = Record(
                instance=instance,
                engine=in_words(row.get("engine"), Kind.ENGINE),
                query_id=in_words(row.get("query_id"), Kind.QUERY_ID),
                cells=[_cell(column, shown, zone) for column in columns],
                notes=[cell for column in notes if (cell := _cell(column, row)).text],
                opens=key if (key := subject_key(row)) in subjects else None,
            )
            records.append(record)
    tally: Counter[Cell] = Counter()
    for (_, status), count in statuses.items():
        if status:
            tally[status] += count
    tones = [tone.name.lower() for tone in Tone]
    return Table(
        columns=columns,
        records=records,
        counts=[(name, status.text if status else "", count) for (name, status), count in statuses.items()],
        tally=sorted(tally.items(), key=lambda pair: tones.index(pair[0].tone)),
        total=len(rows),
    )


def _cell(column: Column, row: Mapping[str, Any], zone: tzinfo | None = None) -> Cell:
    value = row[column.name]
    tone = STATUSES.get(value, ("", Tone.PLAIN))[1].name.lower() if column.kind is Kind.STATUS else ""
    return Cell(column, in_words(value, column.kind, zone), tone)
