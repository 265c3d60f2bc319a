"""Copies control records. Two versions of a record are merged, never swapped.

The merge does not know the records' schemas. It relies on one rule: a record only grows, so an undo is a
new entry, not a deleted one.
"""

import json
from contextlib import suppress
from typing import Any

from elt.archive.backup.files import copy_file
from elt.archive.backup.transfer import Transfer
from elt.storage import records
from elt.storage.records import Record, redo_on_conflict

# An entry with one of these fields was written whole, at that time.
_TIME_FIELDS = ("at", "judged_at")


def copy_other(transfer: Transfer, key: str) -> None:
    """Any key but an index, or what belongs to a table and day."""
    if key.endswith(".json"):
        _copy_record(transfer, key)
    else:
        copy_file(transfer, key)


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
    in_storage, in_backup = (_decode(transfer, key, stored[side]) for side in (storage, backup))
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


def _decode(transfer: Transfer, key: str, stored: tuple[bytes, str] | None) -> Record | None:
    """None if it is missing or damaged."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        record: Record = json.loads(stored[0] if stored else "")
        records.check_version(record.pop("format_version"), key)
        return record if transfer.fits_schema(key, record) else None
    return None
