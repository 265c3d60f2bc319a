"""Refuses a publish that would take a day, or some of its rows, out of the lake without an operator's word.

The archive only grows. If a build has less than the lake, the storage is lost, damaged or stale.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import date

from duckdb import DuckDBPyConnection, IOException

from elt import days
from elt.errors import LakehouseError, RefusedError
from elt.storage.store import Store
from elt.transform.warehouse import State
from publish import tables
from publish.pipeline_tables import PUBLISHED_DAYS

# It counts the archived rows of each table and day that the facts were built from.
AUDIT = "fct_row_audit_daily"
_FILES_GONE = (
    "Nothing was published: the storage has none of the lake's files. Check that it is mounted. "
    "If they are lost, run `lakehouse restore URL` and then `lakehouse rebuild`."
)
_DAY_BOUNDS = f"""
    select unnest([min(min_value)::date, max(max_value)::date])
    from __ducklake_metadata_lake.ducklake_table t
    join __ducklake_metadata_lake.ducklake_column c using (table_id)
    join __ducklake_metadata_lake.ducklake_data_file f using (table_id)
    join __ducklake_metadata_lake.ducklake_file_column_stats s
        on s.data_file_id = f.data_file_id and s.column_id = c.column_id
    where table_name = '{PUBLISHED_DAYS.name}' and column_name = 'dt'
        and t.end_snapshot is null and f.end_snapshot is null
"""


class LossError(RefusedError):
    def __init__(self, lost: Iterable[date]) -> None:
        self.days = sorted(lost)
        super().__init__(
            f"Nothing was published: the lake has rows for {days.describe(self.days)} that cannot be built "
            "from the archive any more. New rows are saved. Check that LAKEHOUSE_STORAGE_URL names the right "
            "storage and that it is mounted, then run `lakehouse restore URL`. If the gate holds such a day "
            "for a gap, accept it. To let a day leave the lake, run `lakehouse hold DAY --reason TEXT`."
        )


def check_nothing_is_lost(
    con: DuckDBPyConnection, store: Store, state: State, held: Mapping[date, bool], from_scratch: bool
) -> None:
    """Compares the lake with the warehouse. `held` says of each day with a hold whether all of it is held."""
    present, may_leave = tables.table_names(con), {day for day, whole in held.items() if whole}
    if PUBLISHED_DAYS.name not in present:
        return
    try:
        lost = _lost_days(con, state, present, held) - may_leave
    except IOException:
        # The lake's files may be lost too. The catalog still knows its first and last day.
        lost = _first_and_last_day(con) - state.days.keys() - may_leave
        if not (lost or from_scratch):
            if not store.tags("lake"):
                raise LakehouseError(_FILES_GONE) from None
            raise
    if lost:
        raise LossError(lost)


def _lost_days(
    con: DuckDBPyConnection, state: State, present: Collection[str], held: Collection[date]
) -> set[date]:
    lost, changed = set(), []
    for row in tables.read_rows(con, PUBLISHED_DAYS):
        built = state.days.get(row["dt"])
        if built is None or built.archived_rows < (row["archived_rows"] or 0):
            lost.add(row["dt"])
        elif built.content_hash != row["fingerprint"] and row["dt"] not in held:
            changed.append(row["dt"])
    # New rows in one table can hide the loss of another's. The audit leaves out held instances.
    if changed and AUDIT in present and AUDIT in {table.name for table in state.tables}:
        shrunk = f"""
            select distinct dt from (from {AUDIT} where {tables.on_days(changed)}) was
            left join warehouse.main.{AUDIT} now using (dt, table_name)
            where coalesce(now.archived_rows, 0) < was.archived_rows"""
        lost |= {day for (day,) in con.execute(shrunk).fetchall()}
    return lost


def _first_and_last_day(con: DuckDBPyConnection) -> set[date]:
    return {day for (day,) in con.execute(_DAY_BOUNDS).fetchall() if day}
