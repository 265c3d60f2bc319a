"""`lakehouse findings` and `ack`: the work list."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from elt.errors import UsageError
from lakehouse.filter_options import with_filters
from lakehouse.literals_option import Literals
from lakehouse.terminal import say
from publish.selection import Selection

if TYPE_CHECKING:
    from collections.abc import Iterable

    from duckdb import DuckDBPyRelation

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    PROMETHEUS = "prometheus"


@app.command()
@with_filters
def findings(
    finding_id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="Show this one whole, with its evidence and its steps."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DAY", help="A digest: what is new, worse, back or resolved from this UTC day on."
        ),
    ] = None,
    output: Annotated[
        Format,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="json and csv are rows of mart_findings. markdown fits a mail or a ticket. "
            "prometheus adds the pipeline's health, for a textfile collector.",
        ),
    ] = Format.TABLE,
    with_acknowledged: Annotated[bool, typer.Option("--all", help="List the acknowledged ones too.")] = False,
    literals: Literals = False,
    *,
    selection: Selection,
) -> None:
    """List what needs a DBA's attention, the most urgent first.

    Days are those of the data: today's run judges yesterday, so `--since yesterday` is what it changed.

    Example: lakehouse findings --since 2026-03-02 --team payments --format markdown
    """
    from lakehouse.answers.findings import evidence, reading, writing
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.config.times import time_zone
    from publish.lake import connect
    from publish.literals import show_literals

    if finding_id is not None and (since is not None or selection):
        raise UsageError("An ID names one finding. Leave out --since and the filters, or the ID.")
    if output is Format.PROMETHEUS:
        if finding_id is not None or since is not None:
            raise UsageError("--format prometheus describes the present. Leave out the ID and --since.")
        from lakehouse.answers.findings.metrics import exposition

        return _write_lines(exposition(load_settings(), selection, with_acknowledged).split("\n")[:-1])
    # Today's run is the one that judged yesterday.
    first = None if since is None else parse_day("yesterday" if _is_today(since) else since)
    settings = load_settings()
    with connect(settings.lake) as con:
        con.begin()
        if literals:
            show_literals(con)
        if finding_id is None:
            work = reading.WorkList.of(con, selection, first, with_acknowledged)
            if output is Format.TABLE:
                return writing.print_list(work)
            if output is Format.MARKDOWN:
                return _write_lines(writing.list_in_markdown(work))
            return _write_rows(work.findings(), output)
        episodes = reading.episodes_of(con, finding_id)
        if output in (Format.JSON, Format.CSV):
            return _write_rows(reading.as_finding(con, episodes[0]), output)
        detail = evidence.read_detail(con, episodes, time_zone(settings.env))
        if output is Format.MARKDOWN:
            return _write_lines(writing.detail_in_markdown(detail))
        return writing.print_detail(detail)


@app.command()
def ack(
    finding_ids: Annotated[list[str], typer.Argument(metavar="ID...", help="From `lakehouse findings`.")],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It goes on the record.")] = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="DAY", help="It comes back with the run that judges this UTC day, the next morning."
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put it back on the list.")] = False,
) -> None:
    """Take a known finding off the list, until a day or until it gets worse.

    It shows in the lake at once, or as soon as a run that is building has published. If the finding ends
    and returns over a week later, it is listed again.

    Example: lakehouse ack f3a9c21 --reason "A larger disk is ordered" --until 2026-03-20
    """
    from lakehouse.config.dates import parse_any_day
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep.acknowledgements import acknowledge

    if undo and until is not None:
        raise UsageError("--undo takes no --until. To change the day, acknowledge the finding again.")
    if reason is None and not undo:
        raise UsageError("--reason is missing. Say why it can wait, for the record.")
    last = None if until is None else parse_any_day(until)
    say("\n".join(acknowledge(load_settings(), finding_ids, reason or "", last, undo)))


def _is_today(text: str) -> bool:
    from elt import clock
    from lakehouse.config.dates import parse_any_day

    return parse_any_day(text) == clock.now().date()


def _write_lines(lines: "Iterable[str]") -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def _write_rows(rows: "DuckDBPyRelation", output: Format) -> None:
    from lakehouse.answers import formats

    (formats.write_json if output is Format.JSON else formats.write_csv)(rows, sys.stdout)
    sys.stdout.flush()
