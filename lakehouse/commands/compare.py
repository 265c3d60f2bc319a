"""`lakehouse compare`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lakehouse.filter_options import with_filters
from lakehouse.literals_option import Literals
from publish.selection import Selection

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    HTML = "html"


@app.command()
@with_filters
def compare(
    before: Annotated[
        str | None,
        typer.Option(metavar="PERIOD", help="The default is the same hours a week before --after."),
    ] = None,
    after: Annotated[str | None, typer.Option(metavar="PERIOD", help="The period in question.")] = None,
    around: Annotated[
        str | None,
        typer.Option(
            metavar="TIME_OR_MARK",
            help="Equal periods on both sides of this, on the same weekdays. A mark is its id or text.",
        ),
    ] = None,
    hours: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=87_600,
            metavar="N",
            help="With --around, each side's length. At most a week by default.",
        ),
    ] = None,
    output: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="The default is table.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Write an HTML page with charts, or the --format given."
        ),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Rows in each table. JSON has them all.")] = 10,
    literals: Literals = False,
    *,
    selection: Selection,
) -> None:
    """Show what differs between two periods.

    A period is two times, the end exclusive: 2026-12-15T14:00..2026-12-15T16:00, or "yesterday 14:00..16:00".
    They are in LAKEHOUSE_TIME_ZONE unless they end in Z or an offset, and must be on whole UTC hours. Or it
    is UTC days, both inclusive: 2026-12-08..2026-12-14. One hour or one day will also do.

    Amounts are per observed hour, so the periods may differ in length. The change in database time is split
    into calls (at the earlier latency), latency, new queries, vanished ones, and those that entered or left
    DBTower's top 100. What is unknown is n/a, or null in JSON, and never zero.

    Example: lakehouse compare --instance orders-pg --after 2026-12-15T14:00..2026-12-15T16:00
    """
    from lakehouse import terminal
    from lakehouse.answers.compare import document, text
    from lakehouse.answers.compare.question import Question, answer
    from lakehouse.config.settings import load_settings
    from publish.files import write_whole

    comparison = answer(load_settings(), Question(selection, before, after, around, hours, literals))
    if output is None and out is not None:
        output = Format.JSON if out.suffix.lower() == ".json" else Format.HTML
    if output is Format.HTML:
        from lakehouse.answers.compare.page import to_html

        written = to_html(comparison, top)
    elif output is Format.JSON:
        written = document.to_json(comparison)
    else:
        width = min(terminal.out.width, 110) if out is None and terminal.out.is_terminal else None
        written = "\n".join(text.lines(comparison, top, width))
    if out is None:
        print(written, flush=True)
        return
    path = out.expanduser()
    write_whole(path, f"{written}\n".encode())
    if path.is_file():
        terminal.say(str(path.resolve()))
