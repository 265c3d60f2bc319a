"""Shows an acknowledgement in the lake at once. The next build arrives at the same rows."""

from duckdb import DuckDBPyConnection

from elt import clock
from elt.findings.acks import Ack, ack_columns
from elt.findings.history import Episode
from elt.findings.rows import HISTORY
from publish.pipeline_tables import PUBLISHED_TABLES

_UNACKNOWLEDGED = (
    "case when worsened_dt >= as_of_dt then 'worse' "
    "when first_seen_dt >= as_of_dt then 'new' else 'ongoing' end"
)


def apply_ack(con: DuckDBPyConnection, episode: Episode, ack: Ack) -> None:
    """Inside a transaction that the caller holds."""
    state = _UNACKNOWLEDGED if ack.is_undo else "'acknowledged'"
    states = {HISTORY: f"if(resolved_dt is null, {state}, state)", "mart_findings": state}
    for table, new_state in states.items():
        present = con.table(table).columns
        values = {name: value for name, value in ack_columns(ack).items() if name in present}
        con.execute(
            f"update {table} set state = {new_state}, {', '.join(f'{name} = ?' for name in values)} "
            "where finding_id = ? and first_seen_dt = ?",
            [*values.values(), episode.finding_id, episode.first_seen_dt],
        )


def note_edit(con: DuckDBPyConnection, version: int) -> None:
    """The tables are no longer as dbt built them, so the next publish must replace them."""
    con.execute(
        f"update {PUBLISHED_TABLES.name} set content_hash = 'edited', run_id = 'ack', lake_version = ?, "
        "published_at = ? where table_name in ('mart_findings', ?)",
        [version, clock.now(), HISTORY],
    )
