"""Keeps the storage's history of findings level with the lake's.

It is recorded after the publish has committed, so a failed publish leaves no trace. If a run is killed in
between, or the record is lost or set back, the next publish takes what is missing from the lake.
"""

import logging
from collections import Counter
from contextlib import suppress
from datetime import datetime

from duckdb import DuckDBPyConnection, InvalidInputException, IOException

from elt.findings import acks
from elt.findings.history import Episode, read_episodes, save_episodes
from elt.findings.rows import HISTORY, read_rows
from elt.storage.store import Store
from elt.transform import warehouse
from lakehouse.answers.findings.summary import closing_line
from lakehouse.config.settings import Settings
from publish import tables

log = logging.getLogger(__name__)


def record(settings: Settings, state: warehouse.State) -> str:
    """Store the episodes that were just published, and return one line on them."""
    if not state.has_table(HISTORY):
        return ""
    with warehouse.connect(settings.dbt) as con:
        save_episodes(settings.store, map(Episode.of, read_rows(con)))
        today = (
            f"select severity, state, is_fixed from {HISTORY} where coalesce(resolved_dt >= as_of_dt, true)"
        )
        return closing_line(Counter(con.execute(today).fetchall()), max(state.days, default=None))


def recover(con: DuckDBPyConnection, store: Store) -> bool:
    """Record again what the lake knows and the storage does not. Returns whether there was anything."""
    rows = []
    # The lake's files may be lost too, which the publish reports, or damaged, which a rebuild repairs.
    with suppress(IOException, InvalidInputException):
        rows = read_rows(con) if HISTORY in tables.table_names(con) else []
    if not rows:
        return False
    stored, acked_at = read_episodes(store), {key: each.at for key, each in acks.read_acks(store).items()}
    lost_episodes, lost_acks = [], []
    for row in rows:
        episode = Episode.of(row)
        if episode.key not in stored or stored[episode.key].judged_dt < episode.judged_dt:
            lost_episodes.append(episode)
        if row["acked_at"] and acked_at.get(episode.key, datetime.min) < row["acked_at"]:
            fields = {field: row[column] for column, field in acks.COLUMNS.items()}
            lost_acks.append(acks.Ack(episode=episode.key, **fields))
    if not (lost_episodes or lost_acks):
        return False
    log.warning(
        "The storage lacked what the lake knows of findings, which is recorded again. "
        "Episodes: %d, acknowledgements: %d.",
        len(lost_episodes),
        len(lost_acks),
    )
    save_episodes(store, lost_episodes)
    acks.record_acks(store, lost_acks)
    return True
