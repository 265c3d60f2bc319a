"""`lakehouse queries`"""

import re
from typing import Annotated

import typer

from lakehouse.filter_options import with_filters
from lakehouse.list_formats import FormatOption, ListFormat
from lakehouse.literals_option import Literals
from lakehouse.terminal import tell
from publish.selection import Selection

app = typer.Typer()

_LISTED, _TOLD_IN_FULL = 20, 3
_LIST_COLUMNS = (
    *("instance_id", "instance_name", "engine", "team_label", "query_id", "title", "total_time_ms"),
    *("share_pct", "calls", "avg_latency_ms", "is_lower_bound", "from_dt", "to_dt", "days_observed"),
    *("first_seen_dt", "last_seen_dt", "sparkline", "query_text"),
)
_DAY_COLUMNS = (
    *("instance_id", "instance_name", "query_id", "dt"),
    *("total_time_ms", "calls", "avg_latency_ms", "is_lower_bound"),
)


# The text may be a comment or one of PostgreSQL's negative ids, which are not options.
@app.command(context_settings={"ignore_unknown_options": True})
@with_filters
def queries(
    text: Annotated[
        str, typer.Argument(help="Part of a query's text, or an id. Case and line breaks do not matter.")
    ] = "",
    query_id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="One query's history. The start of a long id will do."),
    ] = None,
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="DAY", help="The first UTC day. Default: 30 days, or with --id all."),
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last UTC day.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1_000_000,
            metavar="N",
            help=f"How many queries ({_LISTED}), or with --id how many instances in full ({_TOLD_IN_FULL}).",
        ),
    ] = None,
    output: FormatOption = ListFormat.TABLE,
    literals: Literals = False,
    *,
    selection: Selection,
) -> None:
    """Find a query by its text, list the heaviest, or show one's history.

    In TEXT, % and _ stand for themselves. It also finds a literal that is shown as ?. With --id it shows the
    text, calls, latency, shifts and plans on each instance that has the query; as CSV, its days.

    Example: lakehouse queries "from orders" --team payments
    """
    from elt.errors import UsageError
    from lakehouse.answers.queries import history, search
    from lakehouse.answers.queries.text import show_found, show_histories
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.config.times import time_zone
    from publish.lake import connect
    from publish.literals import show_literals
    from publish.selection import require_columns

    if query_id is not None and (text or not query_id.strip()):
        raise UsageError("Give a text to search for, or --id with a query's id, but not both.")
    since, until = (None if day is None else parse_day(day) for day in (first, last))
    if since and until and since > until:
        raise UsageError(f"--from {since} is after --to {until}. Swap them.")
    text, query_id = (each.encode(errors="replace").decode() for each in (text, query_id or ""))
    settings = load_settings()
    with connect(settings.lake) as con:
        con.begin()
        require_columns(con, "dim_query", "masked_text")
        if literals:
            show_literals(con)
        chosen = selection.choose(con)
        if selection and not chosen.instances:
            tell(f"No instance has {chosen}.")
        if query_id:
            period = search.published_period(con, since, until)
            found = history.read_histories(con, chosen, query_id, period)
            if output is ListFormat.JSON:
                output.print_rows(list(found[0]), found[:limit])
            elif output is ListFormat.CSV:
                output.print_rows(
                    _DAY_COLUMNS, [each | day for each in found[:limit] for day in each["days"]]
                )
            else:
                show_histories(output.page(), found, period, time_zone(settings.env), limit or _TOLD_IN_FULL)
            return
        period = search.published_period(con, since, until, search.DEFAULT_DAYS)
        heaviest = search.search(con, chosen, text if text.strip() else "", period, limit or _LISTED)
    if not heaviest.matches and re.fullmatch(r"--[a-z][a-z-]*(=.*)?", text):
        raise UsageError(f"{text[:60]} is no option, and no query's text has it. --help lists the options.")
    if output.is_for_people:
        show_found(output.page(), heaviest, text.strip(), str(chosen))
        return
    output.print_rows(_LIST_COLUMNS, heaviest.rows)
    if len(heaviest.rows) < heaviest.matches and limit is None:
        tell(f"These are the heaviest {_LISTED} of {heaviest.matches:,} queries. --limit gives more.")
