"""The `--literals` option of the commands that show queries."""

from typing import Annotated

import typer

Literals = Annotated[
    bool,
    typer.Option("--literals", help="Show query texts with their literals, which may be people's data."),
]
