"""`lakehouse report`"""

from pathlib import Path
from typing import Annotated

import typer

from lakehouse.filter_options import Clusters, Engines, Environments, Instances, Regions, Teams
from lakehouse.literals_option import Literals

app = typer.Typer()


@app.command()
def report(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Default: report.html in LAKEHOUSE_HOME."),
    ] = None,
    instance: Instances = None,
    engine: Engines = None,
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="DAY", help="Where the histories start. Default: a year back."),
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DAY", help="Where they end.")] = None,
    team: Teams = None,
    environment: Environments = None,
    region: Regions = None,
    cluster: Clusters = None,
    literals: Literals = False,
) -> None:
    """Write the findings and their evidence as one HTML file that needs no server, and print its path.

    It has a page for each instance and for its heaviest queries. If --to is before the newest published day,
    it shows what happened on those days, and none of the present verdicts.

    Example: lakehouse report --team payments --from 2026-11-01 --to 2026-11-30 --out november.html
    """
    from elt.errors import UsageError
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.config.times import time_zone
    from lakehouse.terminal import say
    from publish.report import write_report
    from publish.selection import Selection

    selection = Selection.of(
        instance=instance, engine=engine, team=team, environment=environment, region=region, cluster=cluster
    )
    since, until = (None if text is None else parse_day(text) for text in (first, last))
    if since and until and since > until:
        raise UsageError(f"--from {since} is after --to {until}. Swap them.")
    settings = load_settings()
    path = (out or settings.home / "report.html").expanduser().resolve()
    write_report(
        settings.lake,
        path,
        {**selection.given, "from": since, "to": until},
        time_zone(settings.env),
        literals,
    )
    say(str(path))
