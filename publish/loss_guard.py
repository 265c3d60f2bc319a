"""Refuses a publish that would take a day, or some of its rows, out of the lake without an operator's word.

The archive only grows. If a build has less than the lake, the storage is lost, damaged or stale.
"""

from collections.abc import Collection, Iterable
from datetime import date

from duckdb import DuckDBPyConnection

from elt import days
from elt.errors import RefusedError
from elt.transform.warehouse import State
from publish import tables
from publish.pipeline_tables import PUBLISHED_DAYS

# It counts the archived rows of each table and day that the facts were built from.
AUDIT = "fct_row_audit_daily"


class LossError(RefusedError):
    def __init__(self, lost: Iterable[date]) -> None:
        self.days = sorted(lost)
        super().__init__(
            f"Nothing was published: the lake has rows for {days.describe(self.days)} that cannot be built "
            "from the archive any more. New rows are saved. Check that LAKEHOUSE_STORAGE_URL names the right "
            "storage and that it is mounted, then run `lakehouse restore URL`. If the gate holds such a day "
            "for a gap, accept it. To let a day leave the lake, run `lakehouse hold DAY --reason TEXT`."
        )


def check_nothing_is_lost(con: DuckDBPyConnection, state: State, held: Collection[date]) -> None:
    """Compares the lake with the warehouse. Days that an operator has `held` may leave or shrink."""
    present = tables.table_names(con)
    if PUBLISHED_DAYS.name not in present:
        return
    published = {row["dt"]: row["build_key"] for row in tables.read_rows(con, PUBLISHED_DAYS)}
    lost = published.keys() - state.days.keys()
    changed = [
        day for day, built in state.days.items() if published.get(day, built.build_key) != built.build_key
    ]
    if changed and AUDIT in present and AUDIT in {table.name for table in state.tables}:
        shrunk = f"""
            select distinct dt from (from {AUDIT} where {tables.on_days(changed)}) was
            left join warehouse.main.{AUDIT} now using (dt, table_name)
            where coalesce(now.archived_rows, 0) < was.archived_rows"""
        lost |= {day for (day,) in con.execute(shrunk).fetchall()}
    if lost := lost - set(held):
        raise LossError(lost)
