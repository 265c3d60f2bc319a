"""A card's SQL as Metabase runs it. The report does the same things in Python and in the browser."""

from dataclasses import replace

from elt.sql import identifier, literal
from publish.dashboards import load_dashboards
from publish.dashboards.model import Card, Column, Display, Kind, Scope, When
from publish.dashboards.observed import default_days, why_empty
from publish.dashboards.sql import card_sql
from publish.dashboards.words import ENGINES, EVENTS, STATUSES

# The column of a chart that says what happened on a day.
EVENT_NOTES = "what"
# Hidden columns, by the filter that a click sets from them.
LINKS = {"instance": "link_instance", "query": "link_query", "kind": "link_kind"}
INSTANCE_HEADER = "instance_header"

# Metabase drops the rows after these. Of a chart in time order, it would drop the newest.
_MAX_ROWS = 2000
_WORDS = {Kind.STATUS: {code: words for code, (words, _) in STATUSES.items()}, Kind.ENGINE: ENGINES}
_TEXTS = (Kind.NOTE, Kind.CODE, Kind.TEXT, Kind.QUERY, Kind.FINDING, Kind.ENGINE)
_ALL_CHOSEN = (
    "not exists (from dim_instance anti join (from dim_instance where true $fleet) using (instance_id))"
)
_TITLES = """(
    select instance_id, query_id, arg_max(title, first_seen_dt) as query_title
    from $facts(dim_query)
    group by all)"""
_NOT_NOW = (
    "'This is a verdict as of ' || $newest_day || ', which is outside the dates. "
    "The cards with a history show those dates.'"
)
_NAMED = "[[and instance_name in ({{instance}})]] [[and engine in ({{engine}})]]"
# A page shows the most urgent instance or query that its filters leave.
_SUBJECTS = {
    Scope.INSTANCE: f"""
        select instance_id, instance_name
        from dim_instance
        left join (select instance_id, priority from mart_findings) using (instance_id)
        where instance_id = latest_instance_id {_NAMED}
        order by is_retired, priority nulls last, instance_name, instance_id desc
        limit 1""",
    Scope.QUERY: f"""
        select instance_id, instance_name, query_id
        from $facts(dim_query)
        join dim_instance using (instance_id)
        left join (select instance_id, query_id, priority from mart_findings) using (instance_id, query_id)
        where true {_NAMED} $query
        order by is_retired, priority nulls last, instance_name, instance_id desc, query_id
        limit 1""",
}


def link_columns(card: Card) -> dict[str, str]:
    """The hidden columns of a table, with their SQL."""
    kinds = {column.kind for column in card.columns}
    links = {}
    if card.scope is not Scope.FLEET:
        links[LINKS["instance"]] = "(select instance_name from chosen)"
    if Kind.QUERY in kinds:
        links[LINKS["query"]] = "query_id"
    if Kind.FINDING in kinds:
        links[LINKS["kind"]] = "kind"
    return links


def table_sql(card: Card) -> str:
    """Metabase's own "No results" gives no reason, so an empty table gets one row that does."""
    is_now = "and $is_now" if card.when is When.NOW else ""
    cells = [
        *map(_table_cell, card.columns),
        *(f"{sql} as {name}" for name, sql in link_columns(card).items()),
    ]
    of_kind = "[[and kind = {{kind}}]]" if _lists_findings(card) else _is_wanted(card)
    shown = (
        f"select {', '.join(cells)}, line\n"
        f"from (select *, row_number() over () as line from (\n{card.sql}) where true {is_now} {of_kind})"
        f"{_titles(card)}"
    )
    if not card.optional and (place := _place_for_reason(card)):
        why = f"if($is_now, {why_empty(card)}, {_NOT_NOW})" if is_now else why_empty(card)
        shown = (
            f"with shown as ({shown})\nfrom shown union all by name\n"
            f"select {why} as {identifier(place.name)} where not exists (from shown) {_is_wanted(card)}"
        )
    return _whole(card, f"select * exclude (line) from ({shown})\norder by line")


def chart_sql(card: Card) -> str:
    axis, *others = (identifier(column.name) for column in card.columns)
    rows = f"(\n{card.sql})"
    if card.per_instance:
        values = (
            f"weighted_avg({name}, {card.weight})" if card.weight else f"sum({name})" for name in others
        )
        totals = ", ".join(f"{value} as {name}" for value, name in zip(values, others, strict=True))
        rows = f"(select {axis}, {totals} from {rows} group by {axis})"
    cells = ", ".join(map(_cell, card.columns))
    points = f"select {cells} from {rows}{_titles(card)} where true {_is_wanted(card)}"
    if card.scope is not Scope.FLEET:
        points = _with_events(card, points)
    # Whole days only: a part of a stack would look like a quiet day.
    return _whole(
        card, f"from ({points})\nqualify count(*) over (order by {axis} desc) <= {_MAX_ROWS}\norder by all"
    )


def _whole(card: Card, sql: str) -> str:
    if card.scope is Scope.FLEET:
        return card_sql(card, sql)
    sql = sql.replace("$fleet", "and instance_id in (select instance_id from chosen)")
    sql = sql.replace("$query", "and query_id in (select query_id from chosen)")
    return card_sql(replace(card, subjects=_SUBJECTS[card.scope]), sql)


def _lists_findings(card: Card) -> bool:
    return card.scope is Scope.INSTANCE and any(column.kind is Kind.FINDING for column in card.columns)


def _is_wanted(card: Card) -> str:
    """With a kind of finding chosen, an instance's dashboard shows only its header and the evidence."""
    if card.scope is not Scope.INSTANCE or card.key == INSTANCE_HEADER:
        return ""
    return f"[[and {{{{kind}}}} in ({', '.join(map(literal, card.evidence_for or ('',)))})]]"


def _titles(card: Card) -> str:
    has_query = any(column.kind is Kind.QUERY for column in card.columns)
    return f"\nleft join {_TITLES} using (instance_id, query_id)" if has_query else ""


def _place_for_reason(card: Card) -> Column | None:
    """The first column that holds longer texts, or else any that holds text."""
    longer = (column for column in card.columns if column.kind in _TEXTS)
    shorter = (column for column in card.columns if column.kind in (Kind.INSTANCE, Kind.LABEL, Kind.STATUS))
    return next(longer, None) or next(shorter, None)


def _table_cell(column: Column) -> str:
    name = identifier(column.name)
    # Metabase would show a month as its first day.
    return f"strftime({name}, '%Y-%m') as {name}" if column.kind is Kind.MONTH else _cell(column)


def _cell(column: Column) -> str:
    name = identifier(column.name)
    if column.kind in _WORDS:
        return f"{_in_words(name, _WORDS[column.kind])} as {name}"
    shown = {
        Kind.QUERY: f"coalesce(query_title, {name})",
        Kind.FLEET_NOTE: f"if({_ALL_CHOSEN}, {name}, null)",
        # Rounded down, as in the sentences, so that a missed target never reads as met.
        Kind.UPTIME: f"floor(round({name} * 1000, 4)) / 1000",
        # Only all of it reads 100%.
        Kind.PERCENT: f"if({name} < 100, least({name}, 99.9), {name})",
    }
    return f"{shown[column.kind]} as {name}" if column.kind in shown else name


def _in_words(name: str, words: dict[str, str]) -> str:
    # A join would lose the order, and a CASE of forty branches is slow to plan.
    codes, texts = (literal("|".join(part)) for part in zip(*words.items(), strict=True))
    return f"coalesce(split({texts}, '|')[list_position(split({codes}, '|'), {name})], {name})"


def _with_events(card: Card, points: str) -> str:
    """Each kind of event is a series of points: on the line, or at the foot of the bars."""
    axis, first = identifier(card.columns[0].name), identifier(card.columns[1].name)
    # An outage that began before the dates is marked on their first day.
    day = f"greatest(dt, $first_day({default_days(card)}))"
    events = f"select {day} as {axis}, * exclude (dt) from ({_events(card.scope)})"
    notes = f"string_agg({EVENT_NOTES}, '; ' order by \"at\", {EVENT_NOTES}) as {EVENT_NOTES}"
    marks = f"from ({events}) where exists (from points) group by all"
    if card.by:
        return (
            f"with points as ({points})\nselect *, null as {EVENT_NOTES} from points\n"
            f"union all select {axis}, {_in_words('event', EVENTS)}, 0, {notes} {marks}"
        )
    height = "0" if card.display is Display.BAR else f"coalesce({first}, min({first}) over ())"
    series = ", ".join(f"if('{event}' in happened, {height}, null) as {event}" for event in EVENTS)
    return (
        f"with points as ({points})\nselect * exclude (happened), {series}\n"
        f"from points full join (select {axis}, list(event) as happened, {notes} {marks}) using ({axis})"
    )


def _events(scope: Scope) -> str:
    """A query's charts also show what happened to its instance."""
    listed = {
        board.scope: f'select dt, "at", event, {EVENT_NOTES}, query_id from (\n{card.sql})'
        for board in load_dashboards()
        for card in board.cards
        if card.display is Display.EVENTS
    }
    if scope is Scope.INSTANCE:
        return listed[scope]
    return f"{listed[scope]} union all {listed[Scope.INSTANCE]} where query_id is null"
