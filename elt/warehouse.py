"""The warehouse file and its note of what it holds. It is a cache: one that is in doubt is thrown away."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date

import duckdb

from elt.dbt_runner import Dbt
from elt.errors import TransientError, first_line
from elt.models import TableDefinition

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuiltDay:
    fingerprint: str = ""
    # Empty while dbt is at work on the day, so that a build which dies is done again.
    key: str = ""


@dataclass
class State:
    logic: str
    days: dict[date, BuiltDay] = field(default_factory=dict)
    # What the marts were last built from. Empty while they are behind the facts.
    marts: str = ""
    tables: Sequence[TableDefinition] = ()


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
            return _decode(json.loads(con.execute("select note from state.state").fetchall()[0][0]))
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            raise TransientError(
                f"Another program has {dbt.warehouse} open. Close it, and run again."
            ) from error
        log.warning("The warehouse cannot be read, so it is built again: %s", first_line(error))
        return None


def write_state(con: duckdb.DuckDBPyConnection, state: State) -> None:
    note = {**asdict(state), "days": {str(day): vars(built) for day, built in state.days.items()}}
    con.execute("create schema if not exists state")
    con.execute("create or replace table state.state as select ? as note", [json.dumps(note)])


def discard(dbt: Dbt) -> None:
    for path in (dbt.warehouse.with_suffix(".duckdb.wal"), dbt.warehouse):
        path.unlink(missing_ok=True)


def _decode(note: Mapping[str, object]) -> State:
    days, tables = note["days"], note["tables"]
    assert isinstance(days, dict) and isinstance(tables, list)
    return State(
        logic=str(note["logic"]),
        days={date.fromisoformat(day): BuiltDay(**built) for day, built in days.items()},
        marts=str(note["marts"]),
        tables=[
            TableDefinition(**table | {"columns": {name: tuple(c) for name, c in table["columns"].items()}})
            for table in tables
        ],
    )
