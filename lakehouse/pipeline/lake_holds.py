"""Keeps the operator's holds in the lake too, so that a lost record does not let bad data back in."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from duckdb import IOException

from elt.storage.store import Store
from gate.holds import Hold, Holds, record_holds
from publish import tables
from publish.pipeline_tables import HOLDS
from publish.tables import Row

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger(__name__)


def recover_holds(con: "DuckDBPyConnection", store: Store) -> bool:
    """Record again each hold that the lake lists and the storage has lost. Returns whether there was one."""
    holds, recovered = Holds(store), False
    # The lake's files may be lost too, which the publish reports.
    with suppress(IOException):
        for row in tables.read_rows(con, HOLDS) if HOLDS.name in tables.table_names(con) else ():
            hold = Hold(
                instance_id=row["source_instance_id"],
                instance_name=row["instance_name"],
                reason=row["reason"],
                operator=row["operator"],
                at=row["held_at"],
            )
            if not holds.knows(row["dt"], hold):
                log.warning("The record was lost, and is taken from the lake: %s is %s", row["dt"], hold)
                record_holds(store, row["dt"], [hold])
                recovered = True
    return recovered


def rows_of(holds: Holds) -> list[Row]:
    return [
        dict(
            zip(
                HOLDS.columns,
                (day, each.instance_id, each.instance_name, each.reason, each.operator, each.at),
                strict=True,
            )
        )
        for day, in_force in holds.by_day.items()
        for each in in_force
    ]
