"""Creating and filling the lake's tables, inside a transaction that the caller holds."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection, InvalidInputException

from elt.errors import BuildError, first_line
from elt.sql import identifier, literal
from elt.transform.models import TableDefinition
from publish.pipeline_tables import PIPELINE_TABLES

Row = Mapping[str, Any]


def table_names(con: DuckDBPyConnection) -> set[str]:
    rows = con.execute("select table_name from duckdb_tables() where database_name = 'lake'").fetchall()
    return {name for (name,) in rows}


def on_days(chosen: Collection[date]) -> str:
    """A SQL condition for these days. Its literals and its range let DuckDB skip other days' files."""
    listed = ", ".join(f"date '{day}'" for day in sorted(chosen))
    return (
        f"dt between date '{min(chosen)}' and date '{max(chosen)}' and dt in ({listed})"
        if chosen
        else "false"
    )


def rows_by_day(con: DuckDBPyConnection, table: str, condition: str) -> Counter[date]:
    return Counter(
        dict(con.execute(f"select dt, count(*) from {table} where {condition} group by dt").fetchall())
    )


def create(con: DuckDBPyConnection, table: TableDefinition) -> None:
    name = identifier(table.name)
    columns = ", ".join(f"{identifier(column)} {type_}" for column, (type_, _) in table.columns.items())
    statements = [f"create table {name} ({columns})"]
    if table.by_day:
        # Monthly partitions: daily ones make too many files, and none makes compaction rewrite everything.
        statements.append(f"alter table {name} set partitioned by (year(dt), month(dt))")
    try:
        con.execute(";".join(statements))
    except InvalidInputException as error:
        raise BuildError(
            f"The lake cannot store {table.name}: {first_line(error)}. Cast that column."
        ) from error
    describe(con, table)


def describe(con: DuckDBPyConnection, table: TableDefinition) -> None:
    name = identifier(table.name)
    statements = [
        f"comment on column {name}.{identifier(column)} is {literal(description)}"
        for column, (_, description) in table.columns.items()
    ]
    con.execute(";".join([f"comment on table {name} is {literal(table.description)}", *statements]))


def create_pipeline_tables(con: DuckDBPyConnection, present: set[str]) -> None:
    for table in PIPELINE_TABLES:
        if table.name not in present:
            create(con, table)
            continue
        # An earlier release's table may lack the newer columns.
        for column in table.columns.keys() - set(con.table(table.name).columns):
            type_, description = table.columns[column]
            con.execute(f"alter table {table.name} add column {identifier(column)} {type_}")
            con.execute(f"comment on column {table.name}.{identifier(column)} is {literal(description)}")


def read_rows(con: DuckDBPyConnection, table: TableDefinition) -> list[dict[str, Any]]:
    """A column that an earlier release's table lacks is None."""
    result = con.execute(f"from {table.name}")
    names = [name for name, *_ in result.description]
    return [dict.fromkeys(table.columns) | dict(zip(names, row, strict=True)) for row in result.fetchall()]


def insert_rows(con: DuckDBPyConnection, table: TableDefinition, rows: Sequence[Row]) -> None:
    """Insert the rows with one statement, so that they make one file."""
    if rows:
        con.register("new_rows", pa.table({name: [row.get(name) for row in rows] for name in table.columns}))
        con.execute(f"insert into {table.name} by name from new_rows")
        con.unregister("new_rows")


def replace_rows(con: DuckDBPyConnection, table: TableDefinition, rows: Iterable[Row]) -> None:
    con.execute(f"delete from {table.name}")
    insert_rows(con, table, list(rows))
