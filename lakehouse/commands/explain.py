"""`lakehouse explain` and `lakehouse docs`"""

from pathlib import Path
from typing import Annotated

import typer

from lakehouse.literals_option import Literals

app = typer.Typer()


@app.command()
def explain(
    table: Annotated[str, typer.Argument(help="A published table.")],
    instance: Annotated[str | None, typer.Option(metavar="ID_OR_NAME", help="Only this instance.")] = None,
    query_id: Annotated[str | None, typer.Option(metavar="ID", help="Only this query.")] = None,
    day: Annotated[str | None, typer.Option("--day", metavar="DAY", help="Only this UTC day.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also trace this column to the source's columns.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every object, not only the newest.")
    ] = False,
    literals: Literals = False,
) -> None:
    """Show where a published number came from.

    It lists the models, the archive's objects with their source ids, the gate's results, and the run and
    lake snapshot that published it.

    Example: lakehouse explain fct_query_daily --instance 1 --day yesterday --column avg_latency_ms
    """
    from lakehouse.answers.explain import walk
    from lakehouse.answers.explain.published import Question
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings

    asked_day = None if day is None else parse_day(day)
    question = Question(table.lower(), instance, query_id, asked_day, column and column.lower(), literals)
    walk.explain(load_settings(), question, everything)


@app.command()
def docs(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="The default is lineage.html in LAKEHOUSE_HOME."),
    ] = None,
) -> None:
    """Write dbt's lineage site as one HTML file.

    It needs no data, no server and no network.

    Example: lakehouse docs --out lineage.html
    """
    from lakehouse.answers.explain.project import write_site
    from lakehouse.config.settings import load_settings
    from lakehouse.terminal import say

    settings = load_settings()
    out = out or settings.home / "lineage.html"
    write_site(settings.dbt, out)
    say(str(out.resolve()))
