"""What is archived, held or lost, and how long until the source purges what is not archived."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from elt import clock, days
from elt.archive.index import TableIndex
from elt.errors import LakehouseError
from elt.specs import DATED, TableSpec, retention
from gate.ledger import GateResult, read_ledger
from gate.results import Axis
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableStatus:
    name: str
    archived: list[date]
    rows: int
    # Purged, wholly or in part, before an offload had read them.
    lost: list[date]
    # Closed days that no offload has read yet.
    waiting: list[date]
    # The oldest day with rows that are not archived, and the hours until the source starts to purge it.
    exposed: date | None
    hours_left: float | None


def table_status(
    spec: TableSpec,
    index: TableIndex,
    ledger: Mapping[date, GateResult],
    kept_for: timedelta | None,
    now: datetime,
) -> TableStatus:
    archived = sorted(day for day, summary in index.days.items() if summary.rows)
    rows = sum(summary.rows for summary in index.days.values())
    if kept_for is None or spec.pruned_by_count or not index.first_seen:
        return TableStatus(spec.name, archived, rows, [], [], None, None)
    first = max(min(index.first_seen.values()).date(), now.date() - days.DAY * days.MAX_RANGE_DAYS)
    span, cutoff = days.between(first, now.date()), now - kept_for
    unread = {day for day in span if not index.day(day).read}
    lost = [
        day for day in span if index.day(day).purged_before or (day in unread and days.start_of(day) < cutoff)
    ]
    unreconciled = {
        day
        for day, each in ledger.items()
        if Axis.RECONCILIATION in each.failed and not each.admitted_content_hash
    }
    exposed = min((day for day in unread | unreconciled if days.end_of(day) > cutoff), default=now.date())
    waiting = sorted(day for day in unread if days.end_of(day) > cutoff and day < now.date())
    hours = max((days.start_of(exposed) - cutoff) / timedelta(hours=1), 0)
    return TableStatus(spec.name, archived, rows, lost, waiting, exposed, hours)


def statuses(settings: Settings, first_rows: Mapping[str, Mapping[int, datetime]]) -> list[TableStatus]:
    """`first_rows` is what the source holds now, by table, if it could be asked."""
    archive, ledger, found = archive_of(settings).read_only(), read_ledger(settings.store), []
    for spec in DATED:
        index = archive.index(spec)
        index.note_first_rows(first_rows.get(spec.name, {}))
        found.append(table_status(spec, index, ledger, retention(spec, settings.retention_days), clock.now()))
    return found


def hours_left(settings: Settings) -> float | None:
    """For alerts, so it asks only the storage and never raises. None means that it is unknown."""
    try:
        hours = [table.hours_left for table in statuses(settings, {}) if table.hours_left is not None]
    except (LakehouseError, OSError) as error:
        log.debug("The hours left are unknown: %s", error)
        return None
    return min(hours, default=None)
