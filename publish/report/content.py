"""Runs every card, and gathers what the page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, tzinfo
from typing import TYPE_CHECKING, cast

from elt.errors import LakehouseError, first_line
from publish.dashboards import load_dashboards
from publish.dashboards.model import Card, Dashboard, Display, Kind, Scope, When
from publish.dashboards.observed import unobserved, unobserved_on_dates
from publish.dashboards.sql import card_sql, filters_in
from publish.lake import NOTHING_PUBLISHED
from publish.report import charts, fleet, index, rows, series, tables
from publish.report.blocks import Block, Dataset, lay_out
from publish.report.queries import choose_queries, read_queries
from publish.report.reader import Reader, Row, sql_for
from publish.selection import COLUMNS, NO_LABEL, Selection

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Of history, unless the filters give a first day.
USUAL_DAYS = 366
# Of the whole file. Its scripts, styles and index take about _FRAME_BYTES, and a cell's markup _CELL_BYTES.
MOST_BYTES, _FRAME_BYTES, _CELL_BYTES = 14_500_000, 1_000_000, 30


@dataclass(frozen=True)
class Panel:
    """A card of the overview or of a topic, as it is shown without scripts."""

    card: Card
    follows_filter: bool
    # Neither, if the card is empty.
    table: tables.Table | None = None
    chart: charts.Chart | None = None
    why_empty: str = ""
    # Each instance that the card says nothing of, with a sentence that says so.
    unobserved: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class Content:
    newest_day: date
    held_days: int
    lake_version: int
    # The engine of each, by name. Retired ones too, since their history stays.
    instances: dict[str, str]
    current_instances: int
    filters: Mapping[str, object]
    sections: list[tuple[Dashboard, list[Panel]]]
    # What the scripts read. Without it, the page has no scripts.
    index: Mapping[str, object] = field(default_factory=dict)
    blocks: Sequence[Block] = ()
    # The first and last day, if they end before the newest.
    past: tuple[date, date] | None = None
    zone: tzinfo = UTC

    @property
    def script_data(self) -> dict[str, object]:
        panels = [panel for _, each in self.sections for panel in each]
        return {
            "instances": list(self.instances.items()),
            "charts": {panel.card.key: panel.chart for panel in panels if panel.chart},
            "counts": {panel.card.key: panel.table.counts for panel in panels if panel.table},
        }


def read_content(con: "DuckDBPyConnection", filters: Mapping[str, object], zone: tzinfo = UTC) -> Content:
    import duckdb

    try:
        return _content(con, filters, zone)
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        if not con.execute("show tables").fetchall():
            raise LakehouseError(NOTHING_PUBLISHED) from error
        raise LakehouseError(
            f"The lake lacks something that the report reads: {first_line(error)} Run `lakehouse run`."
        ) from error


def _content(con: "DuckDBPyConnection", filters: Mapping[str, object], zone: tzinfo) -> Content:
    reader = _reader(con, filters)
    instances = fleet.choose_instances(reader)
    deserving, queries_seen = choose_queries(reader)
    boards = [
        replace(
            board,
            cards=tuple(card for card in board.cards if card.when is not When.NOW or not reader.is_past),
        )
        for board in load_dashboards()
    ]
    cards = [card for board in boards for card in board.cards if card.display is not Display.RANKING]
    found = {card.key: _series(reader, card) if card.is_chart else _rows(reader, card) for card in cards}
    blind = _blind_spots(reader, [card for board in boards for card in board.cards])
    partial = fleet.partly_chosen(reader)
    # A team's row adds up all its instances, so it would tell of those that the filters keep out.
    found = {
        key: [row for row in items if rows.owner(row).get("team") not in partial["team"]]
        for key, items in found.items()
    }
    named = {
        key for card in cards if not card.is_chart for row in found[card.key] if (key := rows.query_key(row))
    }
    queries = read_queries(reader, named | set(deserving))

    datasets = [
        Dataset(
            card,
            found[card.key]
            if card.is_chart
            else [rows.for_browser(card, row, queries, zone) for row in found[card.key]],
        )
        for card in cards
    ]
    others = {
        "observed": {
            "days": fleet.observed_days(reader),
            "judged": fleet.judged_days(reader, cards),
            "why": index.reasons(blind),
        },
        "marks": {"items": rows.marks(datasets)},
    }
    held = [
        row["dt"]
        for row in reader.rows("from pipeline_day_status where state = 'held' $dates(dt) order by dt")
    ]
    [snapshot] = reader.rows("from current_snapshot()")
    titles = {key: query.title for key, query in queries.items()}
    sections = [
        (
            board,
            [
                _panel(reader, card, found, blind[card.key], len(instances), titles, zone)
                for card in board.cards
            ],
        )
        for board in boards
        if board.scope is Scope.FLEET
    ]
    return Content(
        newest_day=reader.newest,
        held_days=len(held),
        lake_version=snapshot["id"],
        instances={row["instance_name"]: row["engine"] for row in instances},
        current_instances=sum(row["collection_enabled"] and not row["is_retired"] for row in instances),
        filters={name: value for name, value in reader.filters.items() if value},
        sections=sections,
        index=index.index(reader, boards, instances, held, queries_seen) | {"partlyChosen": partial},
        blocks=lay_out(datasets, others, {key: queries[key] for key in deserving}, _room_beside(sections)),
        past=(reader.first, reader.last) if reader.is_past else None,
        zone=zone,
    )


def _room_beside(sections: list[tuple[Dashboard, list[Panel]]]) -> int:
    """The bytes that are left for the blocks, once every finding is in the page as HTML."""
    whole = [panel.table for _, panels in sections for panel in panels if panel.table and panel.card.complete]
    cells = [cell for table in whole for record in table.records for cell in (*record.cells, *record.notes)]
    return MOST_BYTES - _FRAME_BYTES - sum(len(cell.text.encode()) + _CELL_BYTES for cell in cells)


def _reader(con: "DuckDBPyConnection", filters: Mapping[str, object]) -> Reader:
    [(oldest, newest)] = con.execute("select min(dt), max(dt) from pipeline_published_days").fetchall()
    if newest is None:
        raise LakehouseError(NOTHING_PUBLISHED)
    chosen = Selection.of(
        **{name: cast("str | Sequence[str] | None", filters.get(name)) for name in COLUMNS}
    ).choose(con)
    spelled = {name: [value or NO_LABEL for value in values] for name, values in chosen.values.items()}
    dates = {
        name: date.fromisoformat(str(filters[name])[:10]) for name in ("from", "to") if filters.get(name)
    }
    last = min(dates.get("to", newest), newest)
    first = max(dates.get("from") or date.fromordinal(max(last.toordinal() - USUAL_DAYS + 1, 1)), oldest)
    if first > last:
        # The lake has none of these days, and the pages will say so.
        first = last = dates.get("to") or first
    return Reader(con, {**spelled, **dates}, first, last, oldest, newest)


def _rows(reader: Reader, card: Card) -> list[Row]:
    found = reader.rows(sql_for(card))
    if reader.is_narrowed:
        hidden = dict.fromkeys(column.name for column in card.columns if column.kind is Kind.FLEET_NOTE)
        return [row | hidden for row in found]
    return found


def _series(reader: Reader, card: Card) -> list[Row]:
    # The browser splits the total by the queries that are heaviest on the dates chosen there.
    is_by_query = any(column.name == card.by and column.kind is Kind.QUERY for column in card.columns)
    return series.database_time(reader, card) if is_by_query else series.card_series(reader, card)


def _blind_spots(reader: Reader, cards: Sequence[Card]) -> dict[str, list[Row]]:
    """By card, the instances that it cannot speak of. Cards that rest on the same data share one query."""
    sql = {card.key: card_sql(card, unobserved(card)) for card in cards if card.rests_on or card.judged}
    answers = {} if reader.is_past else {each: reader.rows(each) for each in set(sql.values())}
    return {card.key: answers.get(sql.get(card.key, ""), []) for card in cards}


def _panel(
    reader: Reader,
    card: Card,
    found: Mapping[str, list[Row]],
    blind: list[Row],
    instances: int,
    titles: Mapping[tuple[int, str], str],
    zone: tzinfo,
) -> Panel:
    panel = Panel(card, "instance" in filters_in(card_sql(card, card.sql)), unobserved=blind)
    if card.is_chart or card.key not in found:
        return replace(panel, unobserved=())
    if found[card.key]:
        return replace(panel, table=tables.table(card, found[card.key], set(), titles, zone))
    if rows.is_by_team(card) and reader.is_narrowed:
        return panel
    if card.dates and (card.rests_on or card.judged):
        blind = reader.rows(card_sql(card, unobserved_on_dates(card)))
        panel = replace(panel, unobserved=blind)
    is_any_seen = sum(not row["is_partial"] for row in blind) < instances
    return replace(panel, why_empty=card.empty if is_any_seen else "")
