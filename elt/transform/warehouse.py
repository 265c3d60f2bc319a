"""The warehouse file and its record of what it holds. It is a cache: an unreadable one is built again."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated

import duckdb
from pydantic import TypeAdapter, ValidationError

from elt.errors import TransientError, first_line
from elt.sql import identifier
from elt.storage.records import stored_as
from elt.transform.dbt_runner import Dbt
from elt.transform.models import TableDefinition

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuiltDay:
    content_hash: Annotated[str, stored_as("fingerprint")] = ""
    # A hash of all the data that the day is built from.
    build_key: Annotated[str, stored_as("key")] = ""
    # The part of that which the next day is built from too.
    samples_key: Annotated[str, stored_as("samples_key")] = ""
    # The day's rows in the archive, those of held instances included.
    archived_rows: Annotated[int, stored_as("archived_rows")] = 0
    # The name under which its facts are stored.
    facts_key: Annotated[str, stored_as("facts_key")] = ""


@dataclass
class State:
    """What the warehouse holds. It is stored in the warehouse file."""

    logic_hash: Annotated[str, stored_as("logic")]
    days: Annotated[dict[date, BuiltDay], stored_as("days")] = field(default_factory=dict)
    # A hash of the logic, registries and targets that the marts were built from. Empty while they are behind.
    marts_build_key: Annotated[str, stored_as("marts")] = ""
    tables: Annotated[list[TableDefinition], stored_as("tables")] = field(default_factory=list)
    # Hashes of the findings' history as the marts were built from it, and as they left it. Either gives them.
    episode_hashes: Annotated[list[str], stored_as("episodes")] = field(default_factory=list)
    # The logic hash of each model. No table in the warehouse has a row that other logic built.
    models: Annotated[dict[str, str], stored_as("models")] = field(default_factory=dict)
    # By incremental model, the days that it has yet to build or take out. An interrupted build goes on here.
    behind: Annotated[dict[str, set[date]], stored_as("behind")] = field(default_factory=dict)

    def has_table(self, name: str) -> bool:
        return any(table.name == name for table in self.tables)


_STATE = TypeAdapter(State)


@contextmanager
def connect(dbt: Dbt) -> Iterator[duckdb.DuckDBPyConnection]:
    dbt.workdir.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(dbt.warehouse, config=dbt.duckdb_config) as con:
        con.execute("set enable_progress_bar = false")
        yield con


def read_state(dbt: Dbt) -> State | None:
    """None if there is no warehouse, or none that can be read."""
    if not dbt.warehouse.exists():
        return None
    try:
        with connect(dbt) as con:
            return _STATE.validate_json(con.execute("select note from state.state").fetchall()[0][0])
    except (duckdb.Error, ValidationError) as error:
        if "Could not set lock" in str(error):
            raise TransientError(
                f"Another program has {dbt.warehouse} open. Close it, and run again."
            ) from error
        log.warning("The warehouse cannot be read, so it is built again: %s", first_line(error))
        return None


def write_state(con: duckdb.DuckDBPyConnection, state: State) -> None:
    note = _STATE.dump_json(state, by_alias=True, warnings=False).decode()
    con.execute("create schema if not exists state")
    con.execute("create or replace table state.state as select ? as note", [note])


def relations(con: duckdb.DuckDBPyConnection) -> dict[str, str]:
    """By `schema.name`, each table and view, as a `drop` names it."""
    listed = con.execute("""
        select table_schema, table_name, if(table_type = 'VIEW', 'view', 'table')
        from information_schema.tables where table_catalog = current_database()""").fetchall()
    return {
        f"{schema}.{name}": f"{kind} {identifier(schema)}.{identifier(name)}" for schema, name, kind in listed
    }


def drop(con: duckdb.DuckDBPyConnection, unwanted: Collection[str]) -> None:
    for name, relation in relations(con).items():
        if name in unwanted:
            con.execute(f"drop {relation}")


def discard(dbt: Dbt) -> None:
    for path in (dbt.warehouse.with_suffix(".duckdb.wal"), dbt.warehouse):
        path.unlink(missing_ok=True)
