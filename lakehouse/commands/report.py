"""`lakehouse report`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def report(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Default: report.html in LAKEHOUSE_HOME."),
    ] = None,
    instance: Annotated[str | None, typer.Option(metavar="NAME", help="Only this instance.")] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this engine, such as mysql.")
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DAY", help="Where the histories start.")
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DAY", help="Where they end.")] = None,
) -> None:
    """Write the dashboards as one HTML file that needs no server, and print its path.

    Verdicts are always as of the newest published day, whatever the dates.

    Example: lakehouse report --out fleet.html
    """
    from elt.errors import UsageError
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.terminal import say
    from publish.dashboards.words import ENGINES
    from publish.report import write_report

    codes = {name.lower(): code for code, words in ENGINES.items() for name in (code, words)}
    if engine is not None and engine.lower() not in codes:
        raise UsageError(f"--engine {engine} is not an engine. Give one of: {', '.join(ENGINES).lower()}.")
    since, until = (None if text is None else parse_day(text) for text in (first, last))
    if since and until and since > until:
        raise UsageError(f"--from {since} is after --to {until}. Swap them.")
    filters = {"instance": instance, "engine": engine and codes[engine.lower()], "from": since, "to": until}
    settings = load_settings()
    path = (out or settings.home / "report.html").expanduser().resolve()
    write_report(settings.lake, path, {name: value for name, value in filters.items() if value is not None})
    say(str(path))
