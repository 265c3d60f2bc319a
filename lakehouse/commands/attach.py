"""`lakehouse attach`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def attach(
    at: Annotated[
        int | None,
        typer.Option(min=0, max=2**63 - 1, metavar="VERSION", help="Open an earlier version of the lake."),
    ] = None,
) -> None:
    """Print the SQL that opens the lake, read-only, in DuckDB's shell or DBeaver.

    It holds no password and no key. Its comments say where the client finds them.

    Example: lakehouse attach --at 12
    """
    from lakehouse.config.settings import load_settings
    from publish.attach import attach_sql

    print(attach_sql(load_settings().lake, at))
