"""Erases from the warehouse. Its tables are edited, since a day that the gate holds cannot be built again."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from elt.erasure.places import Hit
from elt.erasure.texts import Finder
from elt.erasure.values import Found, ProofError, differs_only_by_marks, erased, in_tables
from elt.errors import TransientError, first_line
from elt.sql import identifier, literal
from elt.storage.directory import DRAFT
from elt.storage.locks import scratch_folder
from elt.transform import warehouse
from elt.transform.dbt_runner import Dbt

# By column: its type, and each value that changes with its replacement.
_Changes = dict[str, tuple[str, list[tuple[Any, Any]]]]


@dataclass(frozen=True)
class Warehouse:
    """The caller holds the lake's lock."""

    dbt: Dbt
    name: str = "warehouse"

    def search(self, finder: Finder) -> Iterator[Hit]:
        with self._open(read_only=True) as con:
            for table, columns in _text_columns(con).items() if con else ():
                if con and (found := _search(con, table, columns, finder)[0]):
                    yield Hit(table, table.replace('"', "").removeprefix("main."), found)

    def erase(self, finder: Finder, only: Collection[str] | None = None) -> None:
        """It is copied to a new file in any case, since its free blocks keep what was deleted."""
        with scratch_folder(self.dbt.workdir / "scratch") as scratch:
            new = scratch / self.dbt.warehouse.name
            with self._open(read_only=False) as con:
                if con is None:
                    warehouse.discard(self.dbt)
                    return
                for table, columns in _text_columns(con).items():
                    if changes := _search(con, table, columns, finder)[1]:
                        _update(con, table, changes)
                _copy(con, new)
            # Closing has written the log into the old file, so none is left to be replayed on the new one.
            _move(new, self.dbt.warehouse)

    @contextmanager
    def _open(self, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection | None]:
        """None if there is no warehouse that can be read."""
        con = None
        try:
            if self.dbt.warehouse.exists():
                con = duckdb.connect(self.dbt.warehouse, read_only, self.dbt.duckdb_config)
        except duckdb.Error as error:
            if "Could not set lock" in str(error) or isinstance(error, duckdb.ConnectionException):
                raise TransientError(
                    f"Another program has {self.dbt.warehouse} open. Close it, and run again."
                ) from error
        if con is None:
            yield None
            return
        with con:
            con.execute("set enable_progress_bar = false")
            try:
                yield con
            except duckdb.Error as error:
                raise TransientError(
                    f"The warehouse failed: {first_line(error)}. If it is damaged, run `lakehouse rebuild`."
                ) from error


def _text_columns(con: duckdb.DuckDBPyConnection) -> dict[str, dict[str, str]]:
    """By table: the type of each column that can hold text. The schema `state` has only hashes and names."""
    tables: dict[str, dict[str, str]] = {}
    for schema, table, column, type_ in con.execute("""
        select schema_name, table_name, column_name, data_type
        from duckdb_columns() semi join duckdb_tables() using (database_oid, table_oid)
        where database_name = current_database() and schema_name != 'state'
            and regexp_matches(data_type, 'VARCHAR|JSON')
        order by all""").fetchall():
        tables.setdefault(f"{identifier(schema)}.{identifier(table)}", {})[column] = type_
    return tables


def _search(
    con: duckdb.DuckDBPyConnection, table: str, columns: dict[str, str], finder: Finder
) -> tuple[Found, _Changes]:
    found, changes = Found(), _Changes()
    for name, type_ in columns.items():
        con.execute(f"select {identifier(name)}, count(*) from {table} group by all")
        while batch := con.fetchmany(10_000):
            for value, rows in batch:
                if repr(new := erased(value, name, finder, in_tables, found, rows)) != repr(value):
                    if not differs_only_by_marks(value, new, name, in_tables):
                        raise ProofError(table)
                    changes.setdefault(name, (type_, []))[1].append((value, new))
    found.rows = max(found.columns.values(), default=0)
    return found, changes


def _update(con: duckdb.DuckDBPyConnection, table: str, changes: _Changes) -> None:
    con.begin()
    before = _digest(con, table, changes)
    for name, (type_, pairs) in changes.items():
        column = identifier(name)
        if type_ == "VARCHAR":
            con.register("changes", pa.table(list(zip(*pairs, strict=True)), ["before", "after"]))
            con.execute(f"update {table} t set {column} = c.after from changes c where t.{column} = c.before")
            con.unregister("changes")
        else:
            con.executemany(f"update {table} set {column} = $2::{type_} where {column} = $1::{type_}", pairs)
    if _digest(con, table, changes) != before:
        raise ProofError(table)
    con.commit()


def _copy(con: duckdb.DuckDBPyConnection, path: Path) -> None:
    [(name,)] = con.execute("select current_database()").fetchall()
    con.execute(f"attach {literal(path)} as copied; copy from database {identifier(name)} to copied")
    tables = con.execute(
        "select schema_name, table_name from duckdb_tables() where database_name = ?", [name]
    )
    for table in [".".join(map(identifier, row)) for row in tables.fetchall()]:
        if _digest(con, table) != _digest(con, f"copied.{table}"):
            raise ProofError(table)
    con.execute("detach copied; checkpoint")


def _digest(con: duckdb.DuckDBPyConnection, table: str, leaving_out: Collection[str] = ()) -> object:
    """The row count and the sum of the rows' hashes. Of a column that is left out, only its NULLs count."""
    nulls = ", ".join(f"{identifier(name)} is null as {identifier(name)}" for name in leaving_out)
    rows = f"select * {f'replace ({nulls})' if nulls else ''} from {table}"
    return con.execute(f"select count(*), sum(hash(hash(row(*columns(*))))) from ({rows})").fetchall()


def _move(new: Path, path: Path) -> None:
    """The scratch folder may be on another disk, where a rename cannot reach."""
    if new.stat().st_dev != path.parent.stat().st_dev:
        new = Path(shutil.copy(new, path.with_name(DRAFT)))
    with new.open("rb") as file:
        os.fsync(file.fileno())
    new.replace(path)
