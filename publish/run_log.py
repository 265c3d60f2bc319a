"""Run records in the storage, and their copy in the lake. The storage's are the originals."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from secrets import token_hex
from typing import Annotated

from duckdb import DuckDBPyConnection

from elt import clock, days
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store
from publish import ownership, tables
from publish.lock import Writer
from publish.pipeline_tables import DAY_STATUS, HOLDS, RUN_LOG
from publish.tables import Row

FOLDER = "control/runs"
# How many days back to look for the last record that the lake has, before looking at them all.
_WINDOWS = (1, 30)


class _RunDay(Schema):
    """One day of one run. The stored names are the columns of `pipeline_run_log`, which describes them."""

    dt: Annotated[date, stored_as("dt")]
    run_id: Annotated[str, stored_as("run_id")]
    command: Annotated[str, stored_as("command")]
    started_at: Annotated[datetime, stored_as("started_at")]
    finished_at: Annotated[datetime, stored_as("finished_at")]
    outcome: Annotated[str, stored_as("outcome")]
    gate_status: Annotated[str | None, stored_as("gate_status")] = None
    gate_reconciliation: Annotated[str | None, stored_as("gate_reconciliation")] = None
    gate_completeness: Annotated[str | None, stored_as("gate_completeness")] = None
    gate_freshness: Annotated[str | None, stored_as("gate_freshness")] = None
    gate_schema_drift: Annotated[str | None, stored_as("gate_schema_drift")] = None
    gate_detail: Annotated[str | None, stored_as("gate_detail")] = None
    rows: Annotated[int | None, stored_as("rows")] = None
    rows_added: Annotated[int | None, stored_as("rows_added")] = None
    offload_seconds: Annotated[float | None, stored_as("offload_seconds")] = None
    gate_seconds: Annotated[float | None, stored_as("gate_seconds")] = None
    transform_seconds: Annotated[float | None, stored_as("transform_seconds")] = None
    publish_seconds: Annotated[float | None, stored_as("publish_seconds")] = None
    lake_version: Annotated[int | None, stored_as("lake_version")] = None
    wrote_heartbeat: Annotated[bool | None, stored_as("wrote_heartbeat")] = None
    failed_stage: Annotated[str | None, stored_as("failed_stage")] = None
    error: Annotated[str | None, stored_as("error")] = None


class _RunRecord(Schema):
    days: Annotated[list[_RunDay], stored_as("rows")] = []


def write_run(store: Store, rows: Sequence[Row]) -> None:
    """Store a run's record. Keys sort by time, so the records that the lake lacks are the last ones."""
    key = f"{FOLDER}/{clock.now():%Y-%m-%d/%H%M%S}-{token_hex(4)}.json"
    records.save(store, key, _RunRecord.model_validate({"rows": rows}))


def last_run_failed(store: Store) -> bool | None:
    """None if there has been no run for a month."""
    keys = store.tags(FOLDER, f"{FOLDER}/{clock.now().date() - days.DAY * max(_WINDOWS)}")
    return any(row["failed_stage"] for row in _rows(store, max(keys))) if keys else None


def sync(
    writer: Writer,
    store: Store,
    day_status: Sequence[Row],
    everything: bool = False,
    holds: Callable[[DuckDBPyConnection], Sequence[Row]] | None = None,
) -> None:
    """Add the runs that the lake lacks, and bring its table of the gate's results up to date.

    `holds` gives the rows of the table of holds, and may read the present ones.
    """

    def work(con: DuckDBPyConnection) -> None:
        ownership.claim(con, writer.lake, store, take_over=everything)
        in_force = holds(con) if holds else None
        con.begin()
        if everything:
            con.execute(f"drop table if exists {RUN_LOG.name}; drop table if exists {DAY_STATUS.name}")
            con.execute(f"drop table if exists {HOLDS.name}")
        tables.create_pipeline_tables(con, tables.table_names(con))
        rows = [row for key in _unlogged(con, store) for row in _rows(store, key)]
        tables.insert_rows(con, RUN_LOG, rows)
        # The ledger never drops a day. If it lacks one, it is lost or stale, and the lake's row stays.
        before = {row["dt"]: row for row in tables.read_rows(con, DAY_STATUS)}
        if (after := before | {row["dt"]: dict(row) for row in day_status}) != before:
            tables.replace_rows(con, DAY_STATUS, after.values())
        if in_force is not None and tables.read_rows(con, HOLDS) != in_force:
            tables.replace_rows(con, HOLDS, in_force)
        writer.check()
        con.commit()
        ownership.note_owner(con, store)

    writer.write(work)


def _unlogged(con: DuckDBPyConnection, store: Store) -> list[str]:
    starts = [f"{FOLDER}/{clock.now().date() - days.DAY * window}" for window in _WINDOWS]
    for after in (*starts, ""):
        query = f"select distinct record_key from {RUN_LOG.name} where record_key > '{after}'"
        if logged := {key for (key,) in con.execute(query).fetchall()}:
            break
    return sorted(store.tags(FOLDER, after).keys() - logged)


def _rows(store: Store, key: str) -> list[Row]:
    record = records.load(store, key, _RunRecord) or _RunRecord()
    return [day.model_dump(by_alias=True) | {"record_key": key} for day in record.days]
