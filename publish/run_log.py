"""Run records in the storage, and their copy in the lake. The storage's are the originals."""

from collections.abc import Sequence
from datetime import date, datetime
from secrets import token_hex
from typing import Any

from duckdb import DuckDBPyConnection

from elt import days
from elt.records import read_record, write_record
from elt.store import Store
from publish import tables
from publish.lock import Writer
from publish.pipeline_tables import DAY_STATUS, RUN_LOG
from publish.tables import Row

FOLDER = "control/runs"
# How many days back to look for the last record that the lake has, before looking at them all.
_WINDOWS = (1, 30)


def write_run(store: Store, rows: Sequence[Row]) -> None:
    """Keys sort by the time of writing, so those that the lake lacks are the last."""
    write_record(store, f"{FOLDER}/{days.now():%Y-%m-%d/%H%M%S}-{token_hex(4)}.json", {"rows": rows})


def sync(writer: Writer, store: Store, day_status: Sequence[Row], everything: bool = False) -> None:
    """Add the runs that the lake lacks, and bring its table of the gate's verdicts up to date."""

    def work(con: DuckDBPyConnection) -> None:
        con.begin()
        if everything:
            con.execute(f"drop table if exists {RUN_LOG.name}; drop table if exists {DAY_STATUS.name}")
        tables.create_pipeline_tables(con, tables.table_names(con))
        rows = [row for key in _unlogged(con, store) for row in _rows(store, key)]
        tables.insert_rows(con, RUN_LOG, rows)
        if sorted(tables.read_rows(con, DAY_STATUS), key=lambda row: row["dt"]) != list(day_status):
            tables.replace_rows(con, DAY_STATUS, day_status)
        writer.check()
        con.commit()

    writer.write(work)


def _unlogged(con: DuckDBPyConnection, store: Store) -> list[str]:
    starts = [f"{FOLDER}/{days.now().date() - days.DAY * window}" for window in _WINDOWS]
    for after in (*starts, ""):
        query = f"select distinct record_key from {RUN_LOG.name} where record_key > '{after}'"
        if logged := {key for (key,) in con.execute(query).fetchall()}:
            break
    return sorted(store.tags(FOLDER, after).keys() - logged)


def _rows(store: Store, key: str) -> list[Row]:
    def typed(name: str, value: Any) -> Any:
        parse = {"DATE": date.fromisoformat, "TIMESTAMP": datetime.fromisoformat}.get(
            RUN_LOG.columns[name][0]
        )
        return parse(value) if parse and value else value

    rows = (read_record(store, key) or {}).get("rows", [])
    return [{name: typed(name, value) for name, value in row.items()} | {"record_key": key} for row in rows]
