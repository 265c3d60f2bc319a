"""What Metabase and its DuckDB driver ask of the JDBC library, for a database's details and a question.

The driver's jar cannot run without Metabase, so its steps are repeated here on the real library (jdbc.py).
They follow src/metabase/driver/duckdb.clj in motherduckdb/metabase_duckdb_driver, and sql_jdbc/execute.clj
and sql_jdbc/common.clj in metabase/metabase.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from elt.sql import identifier, literal
from tests.support.jdbc import Connection, JdbcError

# Metabase drops the rest of a native question's rows.
MAX_ROWS = 2000
_NOT_THE_CATALOG = "table_catalog not like '__ducklake_metadata%'"


def jdbc_spec(details: dict) -> tuple[str, dict[str, str]]:
    """The URL and the start-up properties."""
    rest = dict(details)
    file, options = rest.pop("database_file"), rest.pop("additional-options", "")
    rest.pop("init_sql", None)
    properties = {
        "custom_user_agent": "metabase",
        "temp_directory": f"{file}.tmp",
        "jdbc_stream_results": "true",
        "TimeZone": "UTC",
    }
    for name, value in rest.items():
        text = str(value).lower() if isinstance(value, bool) else value
        properties["duckdb.read_only" if name == "read_only" else name] = text
    # Nothing is unescaped, and a value ends at a second equals sign.
    for name, value, *_ in (option.split("=") for option in options.split("&") if option):
        properties[name.lower()] = value
    return f"jdbc:duckdb:{file}", properties


def substitute(native: dict, values: dict) -> tuple[str, list[tuple[str, str]]]:
    """A question's SQL and parameters. A value is a text or a list of texts, as the browser sends it."""
    sql, parameters = "", []
    for number, part in enumerate(re.split(r"\[\[(.*?)\]\]", native["query"], flags=re.DOTALL)):
        first, *pieces = re.split(r"\{\{\s*(\w+)\s*\}\}", part)
        names, optional = pieces[::2], number % 2
        if "[[" in part or (optional and not names):
            raise JdbcError("A [[...]] clause must be closed, and hold at least one {{...}}.")
        if missing := [name for name in names if name not in values]:
            if optional:
                continue
            raise JdbcError(f"Cannot run the query: missing required parameters: {missing}")
        sql += first
        for name, text in zip(names, pieces[1::2], strict=True):
            given = values[name] if isinstance(values[name], list) else [values[name]]
            sql += ", ".join("?" * len(given)) + text
            parameters += [(native["template-tags"][name]["type"], value) for value in given]
    return sql, parameters


class Driver:
    """A pool of connections to one database. Creating it is Metabase's connection test."""

    def __init__(self, details: dict) -> None:
        self._spec, self._init_sql = jdbc_spec(details), details.get("init_sql", "")
        self._idle: list[Connection] = []
        # The test has a connection of its own, on which the driver does not run init_sql.
        with closing(Connection(*self._spec)) as connection:
            assert connection.query("SELECT 1")["rows"] == [[1]]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def query(self, sql: str, parameters=()) -> dict:
        with self._pooled() as connection:
            return connection.query(f"-- Metabase:: queryType: native\n{sql}", parameters)

    def execute(self, sql: str) -> list[dict]:
        return _by_name(self.query(sql))

    def run(self, native: dict, values: dict) -> dict:
        result = self.query(*substitute(native, values))
        return result | {"rows": result["rows"][:MAX_ROWS]}

    def sync(self) -> dict[str, dict]:
        """Each table's description and columns, as the schema sync finds them."""
        with closing(Connection(*self._spec)) as clone:
            clone.duplicate()
            clone.execute(self._init_sql)
            tables = clone.query(
                "select table_schema, table_name, table_comment from information_schema.tables "
                f"where {_NOT_THE_CATALOG} and table_schema not in ('information_schema', 'pg_catalog')"
            )
            found = {}
            for schema, table, comment in tables["rows"]:
                columns = clone.query(
                    f"select * from information_schema.columns where table_name = {literal(table)} "
                    f"and table_schema = {literal(schema)} and {_NOT_THE_CATALOG}"
                )
                found[table] = {"description": comment, "columns": _by_name(columns)}
                # Metabase then samples the rows, by a name that has no catalog in it.
                self.query(f"select * from {identifier(schema)}.{identifier(table)} limit 20")
        return found

    @contextmanager
    def _pooled(self) -> Iterator[Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(*self._spec)
        try:
            # The pool wraps a connection anew each time, so the driver takes it for a new one.
            if self._init_sql:
                connection.execute(self._init_sql)
            yield connection
        finally:
            self._idle.append(connection)


def _by_name(result: dict) -> list[dict]:
    names = [name for name, _ in result["columns"]]
    return [dict(zip(names, row, strict=True)) for row in result["rows"]]
