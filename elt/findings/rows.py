"""Episodes with their acknowledgements, as the rows that dbt reads and writes."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from elt.archive.manifest import short_hash
from elt.errors import LakehouseError
from elt.findings.acks import ack_columns, read_acks
from elt.findings.history import read_episodes
from elt.storage.records import DamagedRecordError
from elt.storage.store import Store

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = Mapping[str, Any]

HISTORY = "mart_finding_history"
# The columns of that mart which the next build starts from.
COLUMN_TYPES = (
    "finding_id varchar, first_seen_dt date, last_seen_dt date, resolved_dt date, end_reason varchar, "
    "end_detail varchar, worsened_dt date, returned_dt date, severity varchar, kind varchar, "
    "instance_id bigint, subject varchar, status varchar, reason varchar, evidence varchar, "
    "action varchar, query_id varchar, source_table varchar, since_dt date, lapsed_ack_at timestamp, "
    "topic varchar, cause varchar, measure double, score double, peak_score double, peak_dt date, "
    "targets_hash varchar, evidence_days bigint, ack_reason varchar, acked_by varchar, "
    "acked_at timestamp, ack_until_dt date, ack_score double"
)
COLUMNS = [column.split()[0] for column in COLUMN_TYPES.split(", ")]


def stored_rows(store: Store) -> list[Row]:
    try:
        episodes, acks = read_episodes(store), read_acks(store)
    except DamagedRecordError as error:
        raise LakehouseError(
            f"The control record {error.key} is damaged, so the findings were left as they are. Run "
            "`lakehouse restore`. Without a backup, move the file away: the next run copies it from the lake."
        ) from error
    return [dict(episode) | ack_columns(acks.get(key)) for key, episode in episodes.items()]


def read_rows(con: "DuckDBPyConnection") -> list[Row]:
    """From the warehouse or the lake."""
    rows = con.execute(f"select {', '.join(COLUMNS)} from {HISTORY}").fetchall()
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def rows_hash(rows: Iterable[Row]) -> str:
    return short_hash(sorted(repr([row[name] for name in COLUMNS]) for row in rows))
