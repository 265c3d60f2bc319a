"""`lakehouse sql`"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


# A query may open with a `--` comment, which is not an option.
@app.command(context_settings={"ignore_unknown_options": True})
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT, in DuckDB's dialect. Tables need no prefix.")],
    output: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="json is an array of objects.")
    ] = Format.TABLE,
    at: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**63 - 1, metavar="VERSION", help="Read the lake as it was at this snapshot."
        ),
    ] = None,
) -> None:
    """Query the lake, read-only.

    `show tables` lists the tables, `describe TABLE` a table's columns, `from snapshots()` the versions.
    It shows the columns that you select: `query_text` has the literals, `dim_query.masked_text` has not.

    Example: lakehouse sql "select * from mart_capacity_forecast" --format csv
    """
    from lakehouse.answers import formats
    from lakehouse.config.settings import load_settings
    from publish.query import run_query

    write = {
        Format.TABLE: formats.write_table,
        Format.JSON: formats.write_json,
        Format.CSV: formats.write_csv,
    }
    with run_query(load_settings().lake, query, at) as result:
        write[output](result, sys.stdout)
    sys.stdout.flush()
