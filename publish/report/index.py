"""What the scripts need before any page: definitions, instances and days. See assets/js/types.d.ts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date

from publish.dashboards.model import Card, Dashboard
from publish.dashboards.words import STATUSES
from publish.report import fleet, units
from publish.report.reader import Reader, Row, day_number

_NOT_FOR_THE_BROWSER = ("sql", "judged", "subjects", "captions")


def index(
    reader: Reader, boards: Sequence[Dashboard], instances: list[Row], held: Sequence[date], queries_seen: int
) -> dict[str, object]:
    [history] = reader.rows("select min(first_seen_dt) as first_dt from mart_finding_history")
    return {
        "findingsSince": day_number(history["first_dt"] or reader.oldest),
        **{name: day_number(getattr(reader, name)) for name in ("first", "last", "oldest", "newest")},
        "hasFirst": "from" in reader.filters,
        "instances": fleet.describe(instances),
        "boards": [{**vars(board), "cards": list(map(_definition, board.cards))} for board in boards],
        "statuses": {code: (words, tone.name.lower()) for code, (words, tone) in STATUSES.items()},
        "held": list(map(day_number, held)),
        "queriesSeen": queries_seen,
    }


def reasons(blind_spots: Mapping[str, Sequence[Row]]) -> dict[str, dict[int, tuple[str, bool]]]:
    """By card and instance, what was not observed, and whether the rest was."""
    return {
        key: {row["instance_id"]: (units.text(row["why"]), row["is_partial"]) for row in rows}
        for key, rows in blind_spots.items()
    }


def _definition(card: Card) -> Row:
    return {name: value for name, value in asdict(card).items() if name not in _NOT_FOR_THE_BROWSER}
