"""A user's query of the lake.

Attaching read-only is not enough: `COPY` writes files, and DuckLake's clean-up is called from a `SELECT`.
So the statement is vetted on DuckDB's own parse tree, and the connection can open nothing but the lake.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from elt.errors import LakehouseError, UsageError, first_line
from elt.storage.store import S3Location
from publish.lake import Lake, connect

_READING_TABLE_FUNCTIONS = {
    *("generate_series", "range", "repeat", "unnest", "json_each", "json_tree", "pg_timezone_names"),
    *("duckdb_columns", "duckdb_functions", "duckdb_keywords", "duckdb_schemas", "duckdb_tables"),
    *("duckdb_types", "duckdb_views", "pragma_show", "pragma_table_info", "pragma_version"),
    *(
        prefix + name
        for prefix in ("", "ducklake_")
        for name in ("snapshots", "current_snapshot", "table_info", "table_changes", "list_files", "options")
    ),
}
# This function binds a statement that it is given as text, which the parse tree does not show.
_BINDS_TEXT = "json_serialize_plan"
_CATALOG_PREFIX = "__ducklake_metadata"
_STATEMENT_FAULTS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)


@contextmanager
def run_query(lake: Lake, query: str, at: int | None = None) -> Iterator[duckdb.DuckDBPyRelation]:
    """The query's result, which streams for as long as the block lasts."""
    try:
        statement = _vetted(query)
        with connect(lake, at=at) as con:
            _confine(con, lake)
            yield con.sql(statement)
    except duckdb.PermissionException as error:
        raise UsageError("The query names a file. `lakehouse sql` reads only the lake's tables.") from error
    except duckdb.OutOfMemoryException as error:
        raise LakehouseError(
            "The query ran out of memory. Narrow it, or raise LAKEHOUSE_MEMORY_MB."
        ) from error
    except _STATEMENT_FAULTS as error:
        raise UsageError(_in_short(error)) from error


def _vetted(query: str) -> str:
    # Some statements open files as they are parsed.
    with duckdb.connect(config={"enable_external_access": False}) as parser:
        statements = parser.extract_statements(query.encode(errors="replace").decode())
        if any(not statement.query for statement in statements) and "pivot" in query.lower():
            raise UsageError("A PIVOT must list its values here: write ON column IN ('a', 'b').")
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise UsageError(
                "`lakehouse sql` is read-only, and takes one statement: SELECT, WITH, FROM, DESCRIBE, "
                "SHOW or SUMMARIZE."
            )
        text = statements[0].query
        [(tree,)] = parser.execute("select json_serialize_sql(?)", [text]).fetchall()
    try:
        parsed = json.loads(tree, object_hook=_vet_node)
    except RecursionError as error:
        raise UsageError("The query is nested too deeply. Simplify it.") from error
    if parsed["error"]:
        raise UsageError(f"The query cannot be shown to be read-only: {first_line(parsed['error_message'])}")
    return text


def _vet_node(node: dict[str, Any]) -> dict[str, Any]:
    called = str(node.get("function_name", "")).lower()
    if node.get("type") == "TABLE_FUNCTION":
        called = str(node["function"].get("function_name", "")).lower()
        allowed = called in _READING_TABLE_FUNCTIONS
    else:
        allowed = called != _BINDS_TEXT
    if not allowed:
        raise UsageError(
            f"`lakehouse sql` is read-only and reads only the lake, so it does not run {called}()."
        )
    if any(
        _CATALOG_PREFIX in str(node.get(f"{part}_name")).lower() for part in ("catalog", "schema", "table")
    ):
        raise UsageError("`lakehouse sql` does not read the catalog's own database. Try: from snapshots()")
    return node


def _confine(con: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    if isinstance(lake.storage, S3Location):
        # httpfs copies the key from the environment into settings that any query could print.
        for setting in ("s3_access_key_id", "s3_secret_access_key", "s3_session_token"):
            con.execute(f"set global {setting} = ''")
    con.execute("set allowed_directories = ?", [[lake.data_path]])
    con.execute(
        "set python_enable_replacements = false; set enable_external_access = false; "
        "set lock_configuration = true"
    )


def _in_short(error: duckdb.Error) -> str:
    """The cause and DuckDB's suggestion, without its echo of the query."""
    lines = str(error).partition("\n\nLINE ")[0].splitlines()
    hints = [line for line in lines[1:] if line.startswith(("Did you mean", "Candidate bindings"))]
    if "Table with name" in str(error):
        hints.append('`lakehouse sql "show tables"` lists the tables.')
    return " ".join([first_line(error)[:300], *hints])
