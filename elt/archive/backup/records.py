"""Copies control records, and files of unknown kinds. Two versions of a record are merged, never swapped.

The merge does not know the records' schemas. It relies on one rule: a record only grows, so an undo is a
new entry, not a deleted one.
"""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from elt.archive.backup.objects import Transfer, copy_object
from elt.archive.backup.side import STORAGE_QUARANTINE, Side
from elt.archive.index import DaySummary, TableIndex, index_key, read_index, update_index
from elt.archive.manifest import Manifest
from elt.specs import DATED, TableSpec
from elt.storage import records
from elt.storage.records import DamagedRecordError, Record, redo_on_conflict

INDEX_KEYS = frozenset(index_key(spec) for spec in DATED)
# An entry with one of these fields was written whole, at that time.
_TIME_FIELDS = ("at", "judged_at")


def copy_other(transfer: Transfer, key: str) -> None:
    """Any key but an index, or what belongs to a table and day."""
    if key.startswith("raw/") and key.endswith(".parquet"):
        copy_object(transfer, None, key, None, None)
    elif key.endswith(".json") and not key.startswith(STORAGE_QUARANTINE):
        _copy_record(transfer, key)
    else:
        _copy_bytes(transfer, key)


def merge(in_storage: Any, in_backup: Any) -> Any:
    """All that either says. Where they disagree, the later entry wins, or else the storage's."""
    if isinstance(in_storage, dict) and isinstance(in_backup, dict):
        if _time(in_storage) and _time(in_backup):
            return in_backup if _time(in_backup) > _time(in_storage) else in_storage
        return in_backup | {name: merge(value, in_backup.get(name)) for name, value in in_storage.items()}
    if _is_log(in_storage) and _is_log(in_backup):
        present = {json.dumps(entry, sort_keys=True) for entry in in_storage}
        if lacking := [entry for entry in in_backup if json.dumps(entry, sort_keys=True) not in present]:
            return sorted([*lacking, *in_storage], key=_time)
    return in_storage


def _time(entry: Record) -> str:
    return next((entry[name] for name in _TIME_FIELDS if isinstance(entry.get(name), str)), "")


def _is_log(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


@redo_on_conflict
def _copy_record(transfer: Transfer, key: str) -> None:
    storage, backup, outcome = transfer.storage, transfer.backup, transfer.outcome
    stored = {side: side.store.read(key) for side in (storage, backup)}
    in_storage, in_backup = (_decode(key, stored[side]) for side in (storage, backup))
    merged = merge(in_storage, in_backup) if in_storage is not None else in_backup
    if merged is None:
        if stored[storage]:
            outcome.lost[key] = "is damaged, and the backup has no good copy"
        elif stored[backup]:
            outcome.warnings[key] = "is damaged in the backup, and missing in the storage"
        return
    if not transfer.restoring and stored[storage] and in_storage is None:
        outcome.restorable[key] = "is damaged in the storage"
    elif not transfer.restoring and merged != in_storage:
        outcome.warnings[key] = "is missing or older in the storage. `lakehouse restore` brings it back"
    current, before = (in_storage if transfer.restoring else in_backup), stored[transfer.target]
    if merged != current:
        if before and current is None:
            transfer.target.quarantine(key, before[0])
        versioned = {**merged, "format_version": records.FORMAT_VERSION}
        content = json.dumps(versioned, sort_keys=True, separators=(",", ":")).encode()
        transfer.target.put(key, content, before[1] if before else None)
        outcome.written.add(key)


def _decode(key: str, stored: tuple[bytes, str] | None) -> Record | None:
    """None if it is missing or damaged."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        record: Record = json.loads(stored[0] if stored else "")
        records.check_version(record.pop("format_version"), key)
        return record
    return None


def _copy_bytes(transfer: Transfer, key: str) -> None:
    """Such a file cannot be checked, so the storage's version stands and the backup keeps both."""
    offered, stored = transfer.source.store.read(key), transfer.target.store.read(key)
    if offered is None or (stored and (transfer.restoring or stored[0] == offered[0])):
        return
    if stored:
        transfer.target.quarantine(key, stored[0])
    transfer.target.put(key, offered[0], stored[1] if stored else None)
    transfer.outcome.written.add(key)


def sound_index(side: Side, spec: TableSpec) -> TableIndex | None:
    """None if it is missing or damaged."""
    with suppress(DamagedRecordError):
        return read_index(side.store, spec)
    return None


def copy_index(
    transfer: Transfer, spec: TableSpec, offered: TableIndex, manifests: dict[date, Manifest]
) -> None:
    """Add the source's notes to the target's index. `manifests` are the target's, of the days just copied.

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
                index.days[day] = summary if day in manifests else _unless_empty(summary, transfer)
            else:
                index.days[day] = _with_notes(*((own, summary) if transfer.restoring else (summary, own)))
        for day in has_files - index.days.keys():
            index.days[day] = DaySummary(writing=True)
        for day, manifest in manifests.items():
            summary = index.day(day)
            if summary.of(manifest) != summary:
                index.days[day] = replace(summary, writing=True, settled=False)

    if update_index(target.store, spec, change).days and before is None:
        transfer.outcome.written.add(key)
    target.refresh(key)


def _unless_empty(summary: DaySummary, transfer: Transfer) -> DaySummary:
    return replace(summary, writing=True) if transfer.restoring and summary.content_hash else summary


def _with_notes(in_storage: DaySummary, in_backup: DaySummary) -> DaySummary:
    """Rows that had been purged when a new storage first looked were there when the old one did."""
    if not in_backup.read:
        return in_storage
    purged = [summary.purged_before for summary in (in_storage, in_backup) if summary.read]
    earliest = None if None in purged else min(filter(None, purged))
    return replace(in_storage, read=True, purged_before=earliest)
