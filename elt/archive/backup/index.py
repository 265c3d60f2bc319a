"""Copies a table's index. Its sums follow the manifests, and its notes are merged from both sides."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from elt.archive.backup.side import Side
from elt.archive.backup.transfer import Transfer
from elt.archive.index import DaySummary, TableIndex, index_key, read_index, update_index
from elt.specs import DATED, TableSpec
from elt.storage import records
from elt.storage.records import DamagedRecordError

INDEX_KEYS = frozenset(index_key(spec) for spec in DATED)


def sound_index(side: Side, spec: TableSpec) -> TableIndex | None:
    """None if it is missing or damaged."""
    with suppress(DamagedRecordError):
        return read_index(side.store, spec)
    return None


def copy_index(
    transfer: Transfer, spec: TableSpec, offered: TableIndex, sums: dict[date, DaySummary]
) -> None:
    """Add the source's notes to the target's index. `sums` are of its manifests of the days just copied.

    A day that is not summed up as its manifest says is marked unfinished, so the archive sums it up again.
    """
    target, key = transfer.target, index_key(spec)
    before = sound_index(target, spec)
    if before is None and (stored := target.store.read(key)):
        target.quarantine(key, stored[0])
        records.write_record(target.store, key, {})
    has_files = {day for table, day in target.days if table is spec and day}
    if not has_files and offered == TableIndex():
        return

    def change(index: TableIndex) -> None:
        index.columns |= offered.columns
        index.note_first_rows(offered.first_seen)
        for day, summary in offered.days.items():
            own = index.days.get(day)
            if own is None:
                # Outside the days just copied, only the manifest can say what the day holds.
                unchecked = transfer.restoring and day not in sums and summary.content_hash
                index.days[day] = replace(summary, writing=True) if unchecked else summary
            else:
                index.days[day] = _with_notes(*((own, summary) if transfer.restoring else (summary, own)))
        for day in has_files - index.days.keys():
            index.days[day] = DaySummary(writing=True)
        for day, found in sums.items():
            summary = index.day(day)
            if summary.writing or _sums(summary) != _sums(found):
                index.days[day] = replace(summary, writing=True, settled=False)

    if update_index(target.store, spec, change).days and before is None:
        transfer.outcome.written.add(key)
    target.refresh(key)


def _sums(summary: DaySummary) -> tuple[object, ...]:
    return summary.content_hash, summary.rows, summary.stranded, summary.source_digest


def _with_notes(in_storage: DaySummary, in_backup: DaySummary) -> DaySummary:
    """Rows that had been purged when a new storage first looked were there when the old one did."""
    if not in_backup.read:
        return in_storage
    purged = [summary.purged_before for summary in (in_storage, in_backup) if summary.read]
    earliest = None if None in purged else min(filter(None, purged))
    return replace(in_storage, read=True, purged_before=earliest)
